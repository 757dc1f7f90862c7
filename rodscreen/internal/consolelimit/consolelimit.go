// Package consolelimit has the page script that keeps a flood of console
// messages from filling the DevTools connection.
package consolelimit

import _ "embed"

//go:embed limit.js
var script string

// Script returns what a document or worker must run before its own scripts.
func Script() string { return script }
