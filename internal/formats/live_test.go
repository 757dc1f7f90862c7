package formats

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/chat"
	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// likeAModel follows a script, but points by ref and records a prompt with a marked screenshot, as a model does.
type likeAModel struct{ script session.Agent }

func (m likeAModel) Next(ctx context.Context, situation session.Situation) (*session.Turn, error) {
	turn, err := m.script.Next(ctx, situation)
	if err != nil {
		return nil, err
	}
	action := &turn.Proposals[0].Action
	for _, element := range situation.Frame.Elements {
		if action.Name != "" && element.Name == action.Name && (action.Role == "" || element.Role == action.Role) {
			action.Target, action.Name, action.Role = element.Ref, "", ""
		}
	}
	turn.Sent, _, err = chat.Example(situation)
	return turn, err
}

func parsed(t testing.TB, script []byte) session.Agent {
	actions, err := agent.ParseScript("script", script)
	check(t, err)
	return actions
}

// browse records an unattended run in Chromium, on a new server, and requires that it ends on a page with the text.
func browse(t testing.TB, library *recorder.Library, id string, site http.Handler, driver session.Agent, text string) session.Snapshot {
	server := httptest.NewServer(site)
	defer server.Close()
	screen, err := rodscreen.New(rodscreen.Options{NoSandbox: true})
	check(t, err)
	recording, err := library.Create(t.Context(), id)
	check(t, err)
	defer func() { check(t, recording.Close()) }()
	run, err := session.New(session.Config{
		Screen: screen, Agent: driver, Recorder: recording, Run: session.Run{ID: id, URL: server.URL},
		Approval: session.ApproveNone, Checks: []session.Check{{Kind: session.CheckText, Want: text}},
	})
	check(t, err)
	check(t, run.Run(t.Context()))
	snapshot, _ := run.Snapshot()
	for _, step := range snapshot.Steps {
		if step.Status != session.OK {
			t.Errorf("step %d is %s: %s", step.ID, step.Status, step.Result)
		}
	}
	if snapshot.Status != session.RunDone {
		t.Fatalf("the run is %s: %s", snapshot.Status, snapshot.Summary)
	}
	return snapshot
}

func TestAnExportedScriptPassesOnTheDemoShop(t *testing.T) {
	library := libraryWith(t)
	original := browse(t, library, "original", assets.Shop(), likeAModel{parsed(t, assets.DemoScript())}, "Order 1042")
	script := exported(t, library, "original", Options{Format: "script", Warn: func(warning string) { t.Error(warning) }})
	if original.Steps[0].Action.Target == "" || regexp.MustCompile(`"(target|x)":`).Match(script) {
		t.Fatalf("from %+v came\n%s", original.Steps[0].Action, script)
	}
	browse(t, library, "again", assets.Shop(), parsed(t, script), "Order 1042")

	copied := libraryWith(t)
	id, err := Import(t.Context(), copied, saved(t, exported(t, library, "original", Options{Tape: true})))
	check(t, err)
	view, err := library.View(t.Context(), "original")
	check(t, err)
	defer func() { check(t, view.Close()) }()
	checkWhole(t, copied, id, runtest.Gather(t, view.Changes(t.Context(), recorder.ChangesOptions{Tape: true})))
}

// formBesideProse returns a page of small print with a form, and a script that fills it in.
func formBesideProse(fields int) (http.Handler, []byte) {
	var page, script strings.Builder
	page.WriteString(`<!doctype html><body style="display:flex;gap:2em;font:14px serif"><form>`)
	for i := range fields {
		fmt.Fprintf(&page, `<input aria-label="Field %d" style="display:block;margin:4px">`, i)
		fmt.Fprintf(&script, `{"action":"type","name":"Field %d","value":"Ada Lovelace %d","reason":"it is empty"}`+"\n", i, i*7919)
	}
	page.WriteString("</form><p>Terms: ")
	words, random := strings.Fields(assets.DemoTask+" delivery within three working days and returns are free of charge"), rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		page.WriteString(words[random.IntN(len(words))] + " ")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, page.String()) }), []byte(script.String() + `{"action":"done"}`)
}

// BenchmarkRecordOfARealForm reports how much the database grows, prompts and
// tape included, as a share of the same frames' PNGs.
func BenchmarkRecordOfARealForm(b *testing.B) {
	site, script := formBesideProse(20)
	for b.Loop() {
		library := libraryWith(b)
		empty := sizeAtRest(b, library)
		browse(b, library, "form", site, likeAModel{parsed(b, script)}, "Terms")
		view, err := library.View(b.Context(), "form")
		check(b, err)
		pngBytes := 0
		for _, frame := range runtest.Gather(b, view.Changes(b.Context(), recorder.ChangesOptions{})).Frames {
			encoded, err := frame.Picture.PNG()
			check(b, err)
			pngBytes += len(encoded)
		}
		check(b, view.Close())
		b.ReportMetric(100*float64(sizeAtRest(b, library)-empty)/float64(pngBytes), "%-of-png")
	}
}

// sizeAtRest returns the database's size once its log has been written back.
func sizeAtRest(b *testing.B, library *recorder.Library) int64 {
	db, err := store.Open(library.Path())
	check(b, err)
	check(b, errors.Join(db.Erase(b.Context()), db.Close()))
	info, err := os.Stat(library.Path())
	check(b, err)
	return info.Size()
}
