// Package schema is what packages recorder and store say to each other: the rows
// of a run, and the calls that move them. It is internal so that both can change.
package schema

import (
	"time"

	"github.com/tabstep/tabstep/session"
)

// Hash names a blob within its run. The empty Hash is no blob.
type Hash string

// Blob is encoded content.
type Blob struct {
	Hash     Hash
	Encoding string
	// Base is the blob that Data is coded against, if any.
	Base Hash
	Data []byte
}

// Frame is a [session.Frame] whose bulk is in blobs.
type Frame struct {
	ID            session.FrameID
	At            time.Time
	URL, Title    string
	Page, Picture Hash
	// NewText is the text that the frame before does not show, for search. It is
	// nil in a frame of format 1 that has not been indexed.
	NewText *string
}

// Turn is a [session.Turn] whose bulk is in blobs.
type Turn struct {
	ID                      session.TurnID
	Frame                   session.FrameID
	At                      time.Time
	Latency                 time.Duration
	Model, Reply, Checklist string
	Usage                   session.Usage
	Sent, Wire              Hash
	// Images are the further blobs that Sent and Wire refer to.
	Images []Hash
}

// TapeEntry is a [session.TapeEntry] with its Meta sealed and its Body in a blob.
type TapeEntry struct {
	ID     int // rises along a tape; the store sets it
	Step   session.StepID
	Branch session.BranchID
	At     time.Time
	Media  bool
	Meta   []byte
	Body   Hash
}

// Change is one atomic addition to a run. Any field may be empty.
type Change struct {
	Run      *session.Run // new, or replacing the stored one
	Branches []session.Branch
	Steps    []*session.Step // new, or replacing unfinished ones
	Events   []session.Event
	Frames   []Frame // new, or replacing stored ones
	Turns    []Turn  // new, or replacing stored ones
	Tape     []TapeEntry
	Blobs    []Blob // one that the run already has is ignored
	// Secrets replaces the run's sealed secrets.
	Secrets []byte
	// Origin marks a new run as imported from the file with this digest.
	Origin string
}

// Outline is a run without its bulk, as of one commit.
type Outline struct {
	session.Recording
	// Revision grows with every commit to the run.
	Revision  int
	LastFrame session.FrameID
	LastTurn  session.TurnID
	// Secrets is what [Change.Secrets] last set.
	Secrets []byte
}

// Candidate holds the parts of one run that may match a search.
type Candidate struct {
	ID, Task, Summary string
	Steps             []*session.Step
	Notes             []session.Event
	Pages             []PageText
}

// PageText is a frame's NewText, with the step at which the page showed it.
type PageText struct {
	Step   session.StepID // 0 for the opening page
	Branch session.BranchID
	Text   string
}
