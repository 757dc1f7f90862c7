// Each kind of action on Playwright, and the ways in which one can be refused.
import { chromium } from "playwright-core";

const browser = await chromium.launch({
	executablePath: "/bin/false",
	args: ["--lang=de"],
});
const page = await browser.newPage();
page.on("dialog", (dialog) => dialog.accept("Ada"));
const refused = (action) =>
	action.then(
		() => console.log("not refused"),
		(error) => console.log(error.message.split("\n")[0]),
	);

await page.goto(process.argv[2]);
await page.getByLabel("Name").fill("张三");
await page.getByLabel("Password").pressSequentially("hunter2-hunter2");
await page.getByLabel("Token").fill("{{TOKEN}}");
await page.getByLabel("Name").press("Control+a");
await page.getByLabel("Gift").check();
await page.getByLabel("City").selectOption("上海");
await page.getByLabel("Photo").setInputFiles("files/photo.txt");
await page.getByRole("button", { name: "Twice" }).dblclick();
await page.getByRole("button", { name: "Ask" }).hover();
await page.locator("#card").dragTo(page.locator("#bin"));
await page.getByRole("button", { name: "Ask" }).click();
await page.frameLocator("iframe").getByRole("button").click();
await page.mouse.wheel(0, 30);
console.log("title", await page.evaluate(() => document.title));
await page.evaluate(({ mark }) => document.body.append(mark), { mark: "!" });

const timer = setInterval(() => console.log("tick"), 1000);
await refused(page.getByRole("button", { name: "Delete all" }).click());
clearInterval(timer);
await refused(page.getByLabel("Name").press("Enter"));

const opened = page.waitForEvent("popup");
await page.getByRole("link", { name: "Help" }).click();
const popup = await opened;
await popup.getByRole("button", { name: "Twice" }).click();
await popup.close();
await page.getByRole("button", { name: "Submit" }).click();
console.log(process.env.TOKEN, process.env.OPENAI_API_KEY);
await page.close();
await browser.close();
process.exitCode = 7;
