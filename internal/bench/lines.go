package main

import "slices"

const ms, mb, percent = " ms", " MB", "%"

func lines() []line {
	return slices.Concat(stepLines(), viewerLines(), recordLines(), networkLines())
}

func alone(what, figure, unit string, bound target) line {
	return line{what: what, figure: figure, unit: unit, target: bound}
}

func (l line) beside(peer, figure string) line {
	l.peer, l.peerFigure = peer, figure
	return l
}

func stepLines() []line {
	const step, live = "StepBesidePeers ", "LiveRun "
	return []line{
		alone("Whole step", step+"tabstep-ms", ms, atMost(0.2)).beside("Playwright MCP", step+"playwright-ms"),
		alone("Whole step", step+"tabstep-ms", ms, atMost(0.9)).beside("agent-browser", step+"agent-browser-ms"),
		alone("Whole step", step+"tabstep-ms", ms, target{}).beside("agent-browser batch", step+"batch-ms"),
		alone("Whole step after a pause", step+"paused-ms", ms, target{}),
		alone("exec, more for a step", "Exec ms/step", ms, atMost(120)),
		alone("exec, more to a model's first byte", "Exec ms/reply", ms, atMost(5)),
		alone("Inert click", "InertClick ms", ms, atMost(100)),
		alone("Observe 6,000 elements", "Observe6000Elements ms", ms, atMost(1000)),
		alone("Click in a table of 2,000 rows", "LargeTable/2000 ms", ms, atMost(250)),
		alone("Click in a table of 20,000 rows", "LargeTable/20000 ms", ms, atMost(1000)),
		alone("Live run, steps 901-1,000", live+"last-ms", ms, atMost(1.05)).beside("steps 1-100", live+"first-ms"),
		alone("Live run, resident at the end", live+"last-MB", mb, atMost(1.25)).beside("steps 101-200", live+"early-MB"),
		alone("demo to first frame", "DemoToFirstFrame ms", ms, atMost(1500)),
	}
}

func viewerLines() (lines []line) {
	for _, page := range []string{"form", "shop", "manual"} {
		name := "Sixel/" + page
		lines = append(lines,
			alone("Sixel, "+page, name+"/tabstep ms", ms, atMost(0.2)).beside("go-sixel", name+"/go-sixel ms"),
			alone("Sixel, "+page+", PSNR", name+"/tabstep dB", " dB", atLeast(45)))
	}
	const short, long = "OpenRun/1000_steps ", "OpenRun/10000_steps "
	return append(lines,
		alone("Key to frame, neighbour", "ReplayKeys/neighbour ms", ms, atMost(16)),
		alone("Key to frame, jump", "ReplayKeys/jump ms", ms, atMost(50)),
		alone("Key to bytes ready, neighbour", "KeyToFrame/neighbour ms", ms, target{}),
		alone("Key to bytes ready, jump", "KeyToFrame/jump ms", ms, target{}),
		alone("Open 10,000 steps", long+"ms", ms, atMost(200)),
		alone("Open 10,000 steps", long+"ms", ms, atMost(1.3)).beside("1,000 steps", short+"ms"),
		alone("Open 10,000 steps, resident", long+"MB", mb, atMost(100)),
		alone("Open 10,000 steps, resident", long+"MB", mb, atMost(1.5)).beside("1,000 steps", short+"MB"),
		alone("A change of the page, to the terminal", "LivePicture ms", ms, atMost(250)),
		alone("ctrl+c to silence while the picture streams, worst", "StopWhileStreaming worst-ms", ms, atMost(10)),
		alone("Waiting, CPU", "Waiting %cpu", percent, atMost(1)),
		alone("Waiting, the browser's CPU", "Waiting %browser-cpu", percent, target{}),
		alone("Waiting, images sent", "Waiting images", "", atMost(0)))
}

func recordLines() []line {
	const ofPNG = "% of PNG"
	return []line{
		alone("Record of filling a form", "RecordOfARealForm %-of-png", ofPNG, atMost(20)),
		alone("Record of scrolling", "Frames/scrolling/commit %-of-png", ofPNG, atMost(100)),
		alone("Record of a new page each step", "Frames/navigating/commit %-of-png", ofPNG, atMost(100)),
		alone("ls with 5,000 runs", "ListRuns ms", ms, atMost(50)),
		alone("Report of 171 steps", "Report MB", mb, atMost(8)),
		alone("Report of 171 steps, CPU", "Report cpu-ms", ms, atMost(10000)),
		alone("Search 5,000 runs, rare text", "Search/rare ms", ms, atMost(200)),
		alone("Search 5,000 runs, common text", "Search/common ms", ms, atMost(200)),
		alone("inspect at step 7", "Inspect inspect-ms", ms, atMost(1)).beside("fork", "Inspect fork-ms"),
	}
}

func networkLines() []line {
	lines := []line{
		alone("Stop to silence, mean", "StopToSilence mean-ms", ms, atMost(50)),
		alone("Stop to silence, worst", "StopToSilence worst-ms", ms, atMost(50)),
		alone("Rewind a step, wizard", "Rewind/wizard ms/step", ms, atMost(100)),
		alone("Rewind a step, cart", "Rewind/cart ms/step", ms, atMost(100)),
		alone("Rewind 200 pages deep", "RewindDepth 200-pages-ms", ms, atMost(1.5)).beside("10 pages deep", "RewindDepth 10-pages-ms"),
		alone("Rewind 200 steps on one page", "RewindOnePage plain-ms", ms, atMost(0.2)).beside("recording them", "RewindOnePage recording-ms"),
		alone("Rewind them with a spinner", "RewindOnePage spinner-ms", ms, atMost(1.2)).beside("without", "RewindOnePage plain-ms"),
		alone("Rewind 15 s of polling", "RewindPolling polling-ms", ms, target{}).beside("a still page", "RewindPolling still-ms"),
	}
	for _, page := range []string{"storefront", "swagger"} {
		name := "TapeOverhead/" + page
		lines = append(lines, alone("Taped page load, "+page, name+" taped-ms", ms, atMost(1.1)).beside("no tape", name+" untaped-ms"))
	}
	return lines
}
