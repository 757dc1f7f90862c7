// Package assets holds what tabstep ships for trying it out: a small shop, a
// scripted agent that buys from it, and an example suite of tasks on it. Their
// content may change in any release.
package assets

import _ "embed"

const (
	// DemoTask is what [DemoScript] sets out to do on the [Shop].
	DemoTask = "Buy a blue kettle for under $50 in all, for Ada Lovelace, 12 Mill Lane, United Kingdom"
	// DemoMistakeName names the button whose click, in [DemoScript], deserves a veto.
	DemoMistakeName = "Add warranty"
	// SyntheticTask is what [SyntheticScript] does.
	SyntheticTask = "Write a greeting and submit it"
)

var (
	//go:embed demo.jsonl
	demoScript string
	//go:embed synthetic.jsonl
	syntheticScript string
	//go:embed example-suite.toml
	exampleSuite string
)

// DemoScript returns the demo's actions, one a line, for the shop's front page.
// It places its order whether or not its mistake is vetoed.
func DemoScript() []byte { return []byte(demoScript) }

// SyntheticScript returns actions for the synthetic screen, which needs no browser.
func SyntheticScript() []byte { return []byte(syntheticScript) }

// ExampleSuite returns a suite of ten scripted tasks on the shop, as TOML.
func ExampleSuite() []byte { return []byte(exampleSuite) }
