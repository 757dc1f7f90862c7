package program

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/tabstep/tabstep/internal/program/devtools"
	"github.com/tabstep/tabstep/internal/program/modelproxy"
	"github.com/tabstep/tabstep/session"
)

// tapedCall is a model server's reply on the run's tape. The calls of one start
// of the program form a chain, which a fork shares up to the point where it went live.
type tapedCall struct {
	ID string `json:"id"`
	// Previous is the call that was answered before this one, and Position its place in the order of asking.
	Previous    string             `json:"previous,omitempty"`
	Position    int                `json:"position"`
	Outline     modelproxy.Outline `json:"outline"`
	Status      int                `json:"status"`
	ContentType string             `json:"content_type"`
	body        []byte
}

// tapeMark starts the Meta of our entries. The screen never sees them.
const tapeMark = `{"model_call":`

type tapeMeta struct {
	Call *tapedCall `json:"model_call"`
}

func (c *tapedCall) entry() session.TapeEntry {
	return session.TapeEntry{Meta: devtools.Encode(tapeMeta{c}), Body: c.body}
}

// splitTape separates the model calls from the entries of the page.
func splitTape(tape []session.TapeEntry) (calls map[string]*tapedCall, page []session.TapeEntry) {
	calls = map[string]*tapedCall{}
	for _, entry := range tape {
		if !bytes.HasPrefix(entry.Meta, []byte(tapeMark)) {
			page = append(page, entry)
		} else if call := devtools.Decode[tapeMeta](entry.Meta).Call; call != nil {
			call.body, calls[call.ID] = entry.Body, call
		}
	}
	return calls, page
}

// callsBefore returns, in the order of asking, the calls that were answered before the one with that id.
func callsBefore(calls map[string]*tapedCall, id string) ([]*tapedCall, error) {
	chain := []*tapedCall{}
	for next := id; next != ""; next = calls[next].Previous {
		if calls[next] == nil || len(chain) > len(calls) {
			return nil, errors.New("the tape lacks a model reply that the program needs on its way to that step")
		}
		if next != id {
			chain = append(chain, calls[next])
		}
	}
	slices.SortStableFunc(chain, func(a, b *tapedCall) int { return cmp.Compare(a.Position, b.Position) })
	return chain, nil
}
