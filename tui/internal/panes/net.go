package panes

import (
	"fmt"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/format"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// net lists a step's requests and downloads.
type net struct{ stepEvents }

func (*net) Name() string { return "Net" }

func (p *net) Write(s *widget.Text, c *Context) {
	p.writeEvents(s, c, "No requests.", func(event session.Event) {
		request := format.Join(" ", event.Method, event.URL)
		switch event.Kind {
		case session.EventRequest:
			sign := s.Good.Render(fmt.Sprint(event.Status))
			if event.Status >= 400 {
				sign = s.Bad.Render(fmt.Sprint(event.Status))
			} else if event.Status < 100 {
				sign = s.Bad.Render("  !")
			}
			facts := format.Join(", ", event.Text, event.MIME, format.Unless(event.Duration == 0, format.ShortDuration(event.Duration)))
			s.Item(sign, s.Plain, request+format.Unless(facts == "", " ("+facts+")"))
		case session.EventWrite:
			s.Item(s.Warn.Render("  ↑"), s.Warn, format.Join(": ", "sent "+request, event.Text))
		case session.EventRefused:
			s.Item(s.Bad.Render("  ■"), s.Bad, format.Join(": ", "kept in "+request, event.Text))
		case session.EventDownload:
			if file := event.Download; file != nil {
				s.Item(s.Info.Render("  ↓"), s.Plain, fmt.Sprintf("download %s: %s, %s", file.State, file.Name, format.Plural(int(file.Size), "byte")))
			}
		}
	})
}
