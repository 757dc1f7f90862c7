package relay

import "strings"

// treatment is what the relay does with a call.
type treatment int

const (
	// refuse answers with an error. It is the fate of every method not listed.
	refuse treatment = iota
	// pretend answers with success and does nothing. Clients send these calls
	// when they connect, and they would change the page or undo our own settings.
	pretend
	// read passes at any time: it neither runs script nor changes the page.
	read
	// script and input pass only during a gesture, and never after a stop.
	script
	input
)

// treat classifies a call to a page or a frame.
func treat(method string) treatment {
	switch method {
	case "Page.enable", "Page.getFrameTree", "Page.setLifecycleEventsEnabled", "Page.createIsolatedWorld",
		"Page.getNavigationHistory", "Page.getLayoutMetrics", "Runtime.enable", "Runtime.releaseObject",
		"Runtime.releaseObjectGroup", "DOM.describeNode", "DOM.resolveNode", "DOM.getContentQuads", "DOM.getBoxModel",
		"DOM.getFrameOwner", "Accessibility.getFullAXTree":
		return read
	case "Runtime.evaluate", "Runtime.callFunctionOn", "Runtime.getProperties", "DOM.scrollIntoViewIfNeeded", "DOM.focus":
		return script
	case "Input.dispatchMouseEvent", "Input.dispatchKeyEvent", "Input.insertText", "Input.dispatchDragEvent",
		"Page.navigate", "Page.reload", "Page.navigateToHistoryEntry":
		return input
	case "Input.setInterceptDrags":
		return read // It must be possible to turn it off again.
	case "Runtime.runIfWaitingForDebugger", "Runtime.addBinding", "Runtime.removeBinding", "Page.bringToFront",
		"Page.setInterceptFileChooserDialog", "Page.setFontFamilies", "Page.removeScriptToEvaluateOnNewDocument":
		return pretend
	}
	domain, name, _ := strings.Cut(method, ".")
	if domain == "Emulation" || name == "enable" || name == "disable" || domain == "Network" && strings.HasPrefix(name, "set") {
		return pretend
	}
	return refuse
}

// hidden reports whether an event is kept from the client. It must not answer a
// dialog, and has no use for what the page logs, which it would write to disk.
func hidden(event string) bool {
	switch event {
	case "Page.javascriptDialogOpening", "Page.javascriptDialogClosed", "Runtime.consoleAPICalled", "Runtime.exceptionThrown":
		return true
	}
	return false
}
