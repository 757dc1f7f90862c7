// Package archive writes and reads tabstep's own exchange format: a zip of JSON
// and PNG files that holds a whole run. docs/export.md describes its files.
package archive

import (
	"fmt"
	"time"

	"github.com/tabstep/tabstep/session"
)

const (
	formatName = "tabstep-archive"
	version    = 2

	manifestFile = "tabstep.json"
	stepsFile    = "steps.jsonl"
	eventsFile   = "events.jsonl"
	tapeFile     = "tape.jsonl"
)

func frameFile(id session.FrameID) string { return fmt.Sprintf("frames/%d.json", id) }
func turnFile(id session.TurnID) string   { return fmt.Sprintf("turns/%d.json", id) }

// identity is the part of the manifest that no version may change.
type identity struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type manifest struct {
	identity
	Run      session.Run       `json:"run"`
	Branches []session.Branch  `json:"branches"`
	Steps    int               `json:"steps"`
	Frames   []session.FrameID `json:"frames"`
	Turns    []session.TurnID  `json:"turns"`
	Tape     bool              `json:"tape"`
}

// The records below name the files that hold their bytes.

type frameRecord struct {
	session.Frame
	Picture string `json:"picture,omitempty"`
}

type turnRecord struct {
	session.Turn
	Sent []partRecord `json:"sent,omitempty"`
}

type partRecord struct {
	session.Part
	Image string `json:"image,omitempty"`
}

type tapeRecord struct {
	Step   session.StepID   `json:"step"`
	Branch session.BranchID `json:"branch"`
	At     time.Time        `json:"at"`
	Media  bool             `json:"media,omitempty"`
	Meta   []byte           `json:"meta"`
	Body   string           `json:"body,omitempty"`
}
