package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

// variedPage has much of what a snapshot must get right, before and after a long list.
const variedPage = `<!doctype html><style>.tag::before { content: "New: " } .up { text-transform: uppercase } td { padding: 4px }</style>
	<header style="position:sticky;top:0;background:#fff;z-index:2"><label for="q">Search</label> <input id="q" value="kettle"></header>
	<h1 class="up">Long   list</h1><p style="width:150px">A paragraph that wraps over lines, with <b>bold</b> and
		<a href="/more">a link</a> in it.</p><pre>two
  lines</pre>
	<select aria-label="City"><option>Oslo<option selected>Lima</select><input type="checkbox" checked aria-labelledby="far">
	<ul><li class="tag">One<ul><li>Two<ul><li>Three</ul></ul></ul><ol start="3"><li>Four<li>Five</ol><div id="tile">Tile</div><div id="host"><i>slotted</i></div><details><summary>More</summary><button>Folded</button></details>
	<div style="height:40px;overflow:auto"><p style="height:200px">In a pane</p></div>
	<div style="position:relative"><button>Under</button><div style="position:absolute;inset:0;background:#fff"></div></div>
	<table>ROWS</table><p id="far">A far label</p><textarea>notes</textarea>
	<footer><div style="position:fixed;right:0;bottom:0;background:#eee"><button>Accept</button></div></footer>
	<script>tile.addEventListener("click", () => {}); host.attachShadow({mode: "open"}).innerHTML = "<button>Deep</button><slot></slot>"</script>`

func TestAPartialSnapshotShowsWhatTheWholeOneDoes(t *testing.T) {
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	conn, err := chrome.Launch(ctx, chrome.Options{})
	check(err)
	t.Cleanup(func() { check(conn.Close()) })
	created, err := proto.TargetCreateTarget{URL: "about:blank"}.Call(conn.Browser().In(ctx))
	check(err)
	attached, err := proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}.Call(conn.Browser().In(ctx))
	check(err)
	tab := conn.Session(attached.SessionID)
	run := func(source string) { check(tab.Start(ctx, proto.RuntimeEvaluate{Expression: source}).Wait(nil)) }
	check(proto.EmulationSetDeviceMetricsOverride{Width: 800, Height: 700, DeviceScaleFactor: 1}.Call(tab.In(ctx)))
	run(script("watch"))
	var rows strings.Builder
	for i := range 600 {
		fmt.Fprintf(&rows, `<tr><td>Order %d <td><input value="%[1]d" size="3"> <td><button>Cancel</button>`, i)
	}
	html := strings.Replace(variedPage, "ROWS", rows.String(), 1)
	check(proto.PageSetDocumentContent{FrameID: proto.PageFrameID(created.TargetID), HTML: html}.Call(tab.In(ctx)))

	describe := func(snapshot *dom.Snapshot) (lines []string, nodes int) {
		documents, err := snapshot.Read(dom.Source{})
		check(err)
		page := dom.Compose(documents[0], dom.Rect{W: 800, H: 700}, dom.Scaling{Device: 1, Zoom: 1})
		lines = page.Lines(dom.Outline{Ref: func(n *dom.Node) string { return fmt.Sprint(n.Key.Backend) }})
		for _, box := range page.TextBoxes() {
			if strings.HasSuffix(box.Text, " ") { // as generated content does, whose box is only estimated
				box.Box = session.Box{}
			}
			lines = append(lines, fmt.Sprintf("%+v", box))
		}
		for _, suspect := range page.Suspects() {
			lines = append(lines, "may be covered: "+suspect.String())
		}
		return append(lines, digest(page.FormValues())), len(page.Nodes)
	}
	for _, top := range []int{0, 9000, 99999} {
		run(fmt.Sprintf("scrollTo(0, %d)", top))
		var whole dom.Snapshot
		check(tab.Start(ctx, dom.Request()).Wait(&whole))
		partial, err := partialSnapshot(ctx, tab, 1, false)
		check(err)
		want, all := describe(&whole)
		got, some := describe(partial)
		if some > all/4 {
			t.Errorf("at %d px the partial snapshot has %d of %d nodes", top, some, all)
		}
		if !slices.Equal(got, want) {
			only := func(these, those []string) string {
				return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(those, line) }), "\n")
			}
			t.Errorf("at %d px only the partial snapshot has:\n%s\nand only the whole one:\n%s", top, only(got, want), only(want, got))
		}
	}
}
