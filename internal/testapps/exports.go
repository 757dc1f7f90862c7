package testapps

// The programs that judge exports.
const (
	PlaywrightTest Package = "@playwright/test@1.66.1"
	HARValidator   Package = "har-validator@5.1.5"
)
