// Loaded into each Node.js process of a supervised program, through NODE_OPTIONS.
// It sends a browser launch to tabstep, and keeps time-outs from firing while
// the operator holds the program.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const nodeModule = require("node:module");
const path = require("node:path");
const timers = require("node:timers");

const shim = path.join(__dirname, "chrome");
const holdFile = path.join(__dirname, "hold");
// Shorter timers are a library's polling and pacing, which must go on.
const shortestTimeout = 1000;
const libraries = [
	"@browserbasehq/stagehand",
	"playwright-core",
	"puppeteer-core",
];

// The file has "held", or the time at which the last hold ended.
function heldSince(start) {
	try {
		const state = fs.readFileSync(holdFile, "utf8");
		return state === "held" || Number(state) > start;
	} catch {
		return false;
	}
}

// A timer that overlapped a hold starts again instead of firing.
function lifted(schedule) {
	function scheduleLifted(callback, delay, ...args) {
		if (typeof callback !== "function" || !(delay >= shortestTimeout)) {
			return schedule(callback, delay, ...args);
		}
		let start = Date.now();
		const timer = schedule(() => {
			const held = heldSince(start);
			start = Date.now();
			if (held) timer.refresh();
			else callback.apply(timer, args);
		}, delay);
		return timer;
	}
	for (const symbol of Object.getOwnPropertySymbols(schedule)) {
		scheduleLifted[symbol] = schedule[symbol];
	}
	return scheduleLifted;
}

function packageOf(file) {
	for (let dir = file; dir !== path.dirname(dir); dir = path.dirname(dir)) {
		try {
			const text = fs.readFileSync(path.join(dir, "package.json"), "utf8");
			const manifest = JSON.parse(text);
			if (manifest.name) return manifest;
		} catch {
			// Most folders have no manifest.
		}
	}
	return {};
}

// Returns "NAME VERSION" for the known library on the call stack.
function launchingLibrary() {
	const limit = Error.stackTraceLimit;
	Error.stackTraceLimit = 30;
	const stack = String(new Error().stack);
	Error.stackTraceLimit = limit;
	for (const [, file] of stack.matchAll(/(?:file:\/\/|[( ])(\/.+?):\d+:\d+/g)) {
		const { name, version } = packageOf(file);
		if (libraries.includes(name)) return `${name} ${version}`;
	}
	return "unknown";
}

function isBrowserLaunch(args) {
	return (
		Array.isArray(args) &&
		args.some((arg) => /^--remote-debugging-(pipe|port)/.test(arg)) &&
		args.some((arg) => /^--(user-data-dir|headless|no-first-run)/.test(arg))
	);
}

const { spawn } = childProcess;
childProcess.spawn = function (...given) {
	const [, args, options] = given;
	if (!isBrowserLaunch(args)) return spawn.apply(this, given);
	const env = {
		...(options?.env ?? process.env),
		TABSTEP_LIBRARY: launchingLibrary(),
	};
	return spawn.call(this, shim, args, { ...options, env });
};

// Playwright checks that its own download of Chromium is there before it
// launches. The program needs none under tabstep.
const { accessSync } = fs;
fs.accessSync = function (file, ...rest) {
	const isDownload = /\/chromium(_headless_shell)?-\d+\/chrome-/.test(file);
	return accessSync.call(this, isDownload ? shim : file, ...rest);
};

globalThis.setTimeout = timers.setTimeout = lifted(timers.setTimeout);
globalThis.setInterval = timers.setInterval = lifted(timers.setInterval);
nodeModule.syncBuiltinESMExports();

try {
	fs.writeFileSync(path.join(__dirname, "preloaded"), "");
} catch {
	// Without the mark, tabstep withdraws a step before the library gives up.
}
