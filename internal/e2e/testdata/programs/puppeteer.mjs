// The example agent on Puppeteer, with a hard-coded browser.
import puppeteer from "puppeteer-core";

const browser = await puppeteer.launch({
	executablePath: "/bin/false",
	defaultViewport: { width: 1280, height: 720 },
});
const [page] = await browser.pages();
await page.goto(process.argv[2]);
const history = [];
for (;;) {
	// biome-ignore lint/performance/useDomNodeTextContent: the model is to read only what shows
	const view = await page.evaluate(() => document.body.innerText);
	const response = await fetch(
		`${process.env.OPENAI_BASE_URL}/chat/completions`,
		{
			method: "POST",
			headers: { Authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
			body: JSON.stringify({
				model: "mock",
				messages: [...history, { role: "user", content: view }],
			}),
		},
	);
	const reply = (await response.json()).choices[0].message.content;
	const { action, role, name, value } = JSON.parse(reply);
	if (action === "done") break;
	const selector = `::-p-aria([name="${name}"][role="${role}"])`;
	let result = "ok";
	try {
		await page.waitForSelector(selector);
		if (action === "select") await page.select(selector, value);
		else if (name === "Full name") await page.locator(selector).fill(value);
		else if (action === "type") await page.type(selector, value);
		else {
			const left = page.waitForNavigation({ timeout: 5000 }).catch(() => {});
			await page.click(selector);
			await left;
		}
	} catch (error) {
		result = error.message;
	}
	console.log(`${action} ${name}: ${result}`);
	history.push({ role: "assistant", content: reply });
	history.push({ role: "user", content: result });
}
await browser.close();
