package e2e

import (
	"testing"

	"github.com/tabstep/tabstep/internal/ptytest"
)

func TestTypingOverTextShowsWhatGoesBeforeItIsApproved(t *testing.T) {
	t.Parallel()
	u, site := newUser(t), newSite(t, "<textarea aria-label=Rota>Ada\nGrace\nEdsger</textarea>")
	script := u.file("rota.jsonl", `{"action": "type", "name": "Rota", "value": "Ada\nMargaret"}`)
	term := ptytest.Start(t, u.command("run", "--url", site.URL, "--script", script), ptytest.Options{Cols: 80, Rows: 24, Sixel: true})
	waitsAt(term, 1)
	term.WaitFor(`in textbox "Rota"`, "It replaces 3 lines (2 removed, 1 added)", "- Grace", "- Edsger", "+ Margaret")
	term.Press("a")
	term.WaitFor("DONE")
	term.Press("q")
	equal(t, "exit code", term.Wait(), 0)
	contains(t, u.show("last").Steps[0].Result, "replaces 3 lines", "- Grace\n- Edsger\n+ Margaret")
}
