package panes

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/internal/traffic"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// Copy is the message with which a pane asks for text to be put on the clipboard.
type Copy struct{ Text, What string }

// NewText is the message with which a pane says that it shows something else, from its top.
type NewText struct{}

func newText() tea.Msg { return NewText{} }

// net lists a step's requests, and shows one of them in full.
type net struct {
	stepEvents
	log      *traffic.Log
	requests async.Value[session.StepID, []*traffic.Request]

	// step is the step that selected and details belong to.
	step session.StepID
	// selected counts among the requests that pass the filter, or is unchosen.
	selected  int
	filter    string
	filtering bool
	details   *requestDetails
}

// unchosen selects the first request that failed, or else the first.
const unchosen = -1

func (*net) Name() string { return "Net" }

func (p *net) Load(c *Context) tea.Cmd {
	if p.log == nil || p.step != c.EventStep() {
		p.step, p.selected, p.details = c.EventStep(), unchosen, nil
	}
	if p.log == nil {
		p.log = traffic.NewLog(c.Reader)
	}
	if !c.Inspected {
		p.details, p.filtering = nil, false
	}
	return tea.Batch(p.stepEvents.Load(c), p.requests.Load(c.Ctx, p.step, c.Version, p.log.OfStep), p.details.load(c))
}

// listed returns the requests that pass the filter, and the index of the selected one.
func (p *net) listed() ([]*traffic.Request, int) {
	if !p.requests.Has(p.step) {
		return nil, 0
	}
	requests := slices.DeleteFunc(slices.Clone(p.requests.Value), func(request *traffic.Request) bool {
		return !format.MatchesAll(format.Join(" ", request.Outcome(), request.Method, request.URL, request.Type, request.ResponseBody.MIME()), p.filter)
	})
	if p.selected == unchosen {
		return requests, max(slices.IndexFunc(requests, (*traffic.Request).Failed), 0)
	}
	return requests, max(min(p.selected, len(requests)-1), 0)
}

func (p *net) Press(_ *Context, key tea.KeyMsg) (tea.Cmd, bool) {
	name := widget.KeyName(key)
	requests, selected := p.listed()
	switch {
	case p.filtering:
		p.editFilter(key)
	case name == "C" && len(requests) > 0:
		request := requests[selected]
		return func() tea.Msg { return Copy{request.Curl(), "the request as curl"} }, true
	case name == "C": // which must not reach the viewer's own C
	case p.details != nil && name == "esc", p.details != nil && name == "enter":
		p.details = nil
		return newText, true
	case p.details != nil && p.details.turnPage(name):
		return newText, true
	case p.details != nil:
		return nil, false
	case name == "/":
		p.filtering = true
	case name == "esc" && p.filter != "":
		p.filter, p.selected = "", unchosen
	case len(requests) == 0:
		return nil, false
	case name == "enter":
		p.selected, p.details = selected, &requestDetails{request: requests[selected]}
		return newText, true
	default:
		by, moves := map[string]int{"j": 1, "down": 1, "k": -1, "up": -1, "pgdown": 10, "pgup": -10}[name]
		if moves {
			p.selected = widget.Clamp(selected+by, 0, len(requests)-1)
		}
		return nil, moves
	}
	return nil, true
}

func (p *net) editFilter(key tea.KeyMsg) {
	switch letters := []rune(p.filter); key.Type {
	case tea.KeyEsc:
		p.filter, p.filtering = "", false
	case tea.KeyEnter, tea.KeyDown, tea.KeyUp:
		p.filtering = false
	case tea.KeyBackspace:
		p.filter = string(letters[:max(len(letters)-1, 0)])
	case tea.KeyRunes, tea.KeySpace:
		p.filter += safetext.Line(string(key.Runes))
	}
	p.selected = unchosen
}

func (p *net) Hints(*Context) []widget.Hint {
	curl := widget.Hint{Key: "C", Meaning: "copy as curl"}
	switch requests, _ := p.listed(); {
	case p.filtering:
		return []widget.Hint{{Key: "enter", Meaning: "keep the filter"}, {Key: "esc", Meaning: "clear it"}}
	case p.details != nil:
		return append(p.details.hints(), curl)
	case len(requests) == 0:
		return nil
	}
	return []widget.Hint{{Key: "enter", Meaning: "details"}, {Key: "j/k", Meaning: "pick"}, {Key: "/", Meaning: "filter"}, curl}
}

func (p *net) Write(s *widget.Text, c *Context) {
	if p.details != nil {
		p.details.write(s)
		return
	}
	if !ready(s, &p.requests, c.EventStep()) || !p.writeSince(s, c) {
		return
	}
	requests, selected := p.listed()
	if p.filtering || p.filter != "" {
		s.Item(s.Strong.Render("Filter ›"), s.Plain, fmt.Sprintf("%s%s  %d of %d", p.filter, format.Unless(!p.filtering, "▏"), len(requests), len(p.requests.Value)))
	}
	start := len(s.Lines)
	for i, request := range requests {
		if i == selected && c.Inspected {
			s.Select()
		}
		s.Add(requestRow(s, request, i == selected && c.Inspected))
	}
	if len(requests) > 0 && !c.Inspected {
		s.Paragraph(s.Faint, "enter picks one, for its headers and bodies")
	}
	s.Gap()
	for _, event := range p.events.Value {
		writeNetworkEvent(s, event)
	}
	if len(s.Lines) == start {
		s.Paragraph(s.Muted, "No requests.")
	}
}

func outcomeSign(s *widget.Text, request *traffic.Request) string {
	switch {
	case request.Failed():
		return s.Bad.Render(request.Outcome())
	case request.Status == 0:
		return s.Muted.Render(request.Outcome())
	}
	return s.Good.Render(request.Outcome())
}

// requestRow leaves out the host, and then the facts, where the path would not fit.
func requestRow(s *widget.Text, request *traffic.Request, selected bool) string {
	address, facts := format.FirstBytes(request.URL, 4*s.Width), strings.Join(request.Facts(), " · ")
	room := s.Width - len(request.Outcome()) - len(request.Method) - 5
	if _, path, found := strings.Cut(strings.Replace(address, "://", "", 1), "/"); found && len(address)+len(facts) > room {
		address = "/" + path
	}
	if min(len(address), 24)+len(facts) > room {
		facts = ""
	}
	left := outcomeSign(s, request) + " " + safetext.Line(request.Method+" "+address)
	return s.ListRow(left, s.Muted.Render(safetext.Line(facts)), s.Width, selected)
}

func writeNetworkEvent(s *widget.Text, event session.Event) {
	request := format.Join(" ", event.Method, event.URL)
	switch file := event.Download; {
	case event.Kind == session.EventWrite:
		s.Item(s.Warn.Render("   ↑"), s.Warn, format.Join(": ", "sent "+request, event.Text))
	case event.Kind == session.EventRefused:
		s.Item(s.Bad.Render("   ■"), s.Bad, format.Join(": ", "kept in "+request, event.Text))
	case event.Kind == session.EventDownload && file != nil:
		s.Item(s.Info.Render("   ↓"), s.Plain, fmt.Sprintf("download %s: %s, %s", file.State, file.Name, format.Plural(int(file.Size), "byte")))
	}
}
