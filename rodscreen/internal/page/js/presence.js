// How the page finds itself shown.
({ visible: document.visibilityState === "visible", focused: document.hasFocus(), width: innerWidth, height: innerHeight })
