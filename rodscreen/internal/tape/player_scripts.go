package tape

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
)

// documentsAhead is how many documents beyond the window a page's script is
// given: a dialog can keep the next script from arriving in time.
const documentsAhead = 4

var (
	//go:embed js/clock.js
	clockScript string
	//go:embed js/sockets.js
	socketsScript string
	//go:embed js/inherited.js
	inheritedScript string
)

// pageScripts talks to the tape's script in each document and worker of a player's context.
type pageScripts struct {
	player *Player
	hosts  map[scriptHost]bool
	// installed describes the documents in the script that the tabs now have.
	installed string
}

// scriptHost is a document or worker that runs the tape's script.
type scriptHost struct {
	session proto.TargetSessionID
	context proto.RuntimeExecutionContextID
}

// upcoming returns the documents or workers that may start now. A worker may
// start late, since nothing waits for it. It needs mu.
func (s *pageScripts) upcoming(workers bool) []*Document {
	p := s.player
	documents, ahead := []*Document{}, 0
	for _, document := range p.recording.Documents {
		if p.blank || document.Taken || document.Born < p.window.From && !workers || strings.HasPrefix(document.Name, "worker ") != workers {
			continue
		}
		if document.Born > p.window.To {
			if ahead++; ahead > documentsAhead {
				break
			}
		}
		documents = append(documents, document)
	}
	return documents
}

// PageScript returns the script that gives a new document or worker its recorded clock.
func (p *Player) PageScript(worker bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	table, _ := json.Marshal(struct { // all of it was read from JSON
		Documents []*Document `json:"documents"`
		Gaps      []Gap       `json:"gaps"`
		Window
	}{p.scripts.upcoming(worker), append([]Gap{}, p.recording.Gaps...), p.window})
	return tapeCall(fmt.Sprintf("{source: %s, sockets: %s, inherited: %s, ...%s}", clockScript, socketsScript, inheritedScript, table))
}

// forgetHosts needs mu.
func (s *pageScripts) forgetHosts(id proto.TargetSessionID) {
	for known := range s.hosts {
		if known.session == id {
			delete(s.hosts, known)
		}
	}
}

// handleReport takes a report from the page's script.
func (s *pageScripts) handleReport(event *intercept.Event) {
	p := s.player
	var report struct {
		Hello  string `json:"hello"`
		Socket int    `json:"socket"`
		URL    string `json:"url"`
	}
	if event.Name != Binding || json.Unmarshal([]byte(event.Payload), &report) != nil {
		return
	}
	from := scriptHost{event.Session, event.Context}
	switch {
	case report.Hello != "":
		if s.claimDocument(from, report.Hello) {
			p.link.Network.ReinstallScripts()
		}
	case report.Socket != 0:
		p.mu.Lock()
		defer p.mu.Unlock()
		socket := p.recording.TakeSocket(report.URL, p.window)
		if socket == nil {
			socket = &Socket{}
			p.misses = append(p.misses, "GET "+report.URL)
		}
		s.call(p.life, from, "answerSocket", report.Socket, socket.ID, socket.Signals)
		p.touch()
	}
}

// claimDocument reports whether a later document could mistake this one's readings for its own.
func (s *pageScripts) claimDocument(from scriptHost, id string) bool {
	p := s.player
	p.mu.Lock()
	defer p.mu.Unlock()
	s.hosts[from] = true
	p.touch()
	i := slices.IndexFunc(p.recording.Documents, func(document *Document) bool { return document.ID == id })
	if i < 0 {
		return false
	}
	claimed := p.recording.Documents[i]
	claimed.Taken = true
	return slices.ContainsFunc(s.upcoming(false), func(other *Document) bool {
		return other.Name == claimed.Name && other.Born <= p.window.To
	})
}

// call calls a function of the tape's script in one document or worker.
func (s *pageScripts) call(ctx context.Context, in scriptHost, function string, arguments ...any) *chrome.Pending {
	encoded, _ := json.Marshal(append([]any{}, arguments...)) // they are plain data
	return s.player.link.Conn.Session(in.session).WithTimeout(PatientWait).Start(ctx, proto.RuntimeEvaluate{
		Expression: fmt.Sprintf("globalThis[Symbol.for(%q)].%s(...%s)", Binding, function, encoded),
		ContextID:  in.context, AwaitPromise: true, ReturnByValue: true,
	})
}
