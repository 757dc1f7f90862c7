// Stagehand, which asks the model for the element of each instruction.
import { Stagehand } from "@browserbasehq/stagehand";

const stagehand = new Stagehand({
	env: "LOCAL",
	model: "openai/gpt-4.1-mini",
	verbose: 0,
	selfHeal: false,
	localBrowserLaunchOptions: {
		headless: true,
		viewport: { width: 1280, height: 720 },
	},
});
await stagehand.init();
const page = stagehand.context.pages()[0];
await page.goto(process.argv[2]);
for (let move = 0; move < Number(process.env.MOVES); move++) {
	const result = await stagehand.act(`do move number ${move}`);
	console.log(result.message);
	await page.waitForLoadState("load");
}
await stagehand.close();
