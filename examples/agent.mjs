// A small browser agent on Playwright. It knows nothing of tabstep.
//
//   npm install playwright-core
//   tabstep exec -- node agent.mjs URL "TASK"
//
// It needs OPENAI_API_KEY, and takes MODEL and OPENAI_BASE_URL if they are set.
import { chromium } from "playwright-core";

const [url, task] = process.argv.slice(2);
const rules = `You use a web page for this task: ${task}
Answer with one JSON object: {"reason", "action", "role", "name", "value"}.
The action is click, type, select or done. Role and name say which element.`;

async function ask(messages) {
	const base = process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1";
	const response = await fetch(`${base}/chat/completions`, {
		method: "POST",
		headers: {
			Authorization: `Bearer ${process.env.OPENAI_API_KEY}`,
			"Content-Type": "application/json",
		},
		body: JSON.stringify({
			model: process.env.MODEL ?? "gpt-5-mini",
			response_format: { type: "json_object" },
			messages,
		}),
	});
	if (!response.ok) throw new Error(await response.text());
	return (await response.json()).choices[0].message.content;
}

async function act(page, { action, role, name, value }) {
	const element = page.getByRole(role, { name, exact: true }).first();
	if (action === "type") await element.fill(value);
	else if (action === "select") await element.selectOption(value);
	else await element.click();
	await page.waitForLoadState();
}

const browser = await chromium.launch();
const page = await browser.newPage();
await page.goto(url);
const history = [{ role: "system", content: rules }];
for (let turn = 0; turn < 30; turn++) {
	const view = await page.locator("body").ariaSnapshot();
	const reply = await ask([...history, { role: "user", content: view }]);
	const move = JSON.parse(reply);
	if (move.action === "done") {
		console.log(move.value);
		break;
	}
	const result = await act(page, move).then(
		() => "ok",
		(error) => error.message.split("\n")[0],
	);
	console.log(`${move.action} ${move.name}: ${result}`);
	history.push({ role: "assistant", content: reply });
	history.push({ role: "user", content: result });
}
await browser.close();
