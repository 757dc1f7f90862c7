package dom

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
)

// reader returns a function that reads HTML as a real Chromium lays it out.
func reader(t *testing.T) func(html string) *Page {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	conn, err := chrome.Launch(t.Context(), chrome.Options{})
	check(err)
	t.Cleanup(func() { check(conn.Close()) })
	created, err := proto.TargetCreateTarget{URL: "about:blank"}.Call(conn.Browser().In(t.Context()))
	check(err)
	attached, err := proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}.Call(conn.Browser().In(t.Context()))
	check(err)
	tab := conn.Session(attached.SessionID)
	return func(html string) *Page {
		content := proto.PageSetDocumentContent{FrameID: proto.PageFrameID(created.TargetID), HTML: "<!doctype html>" + html}
		check(content.Call(tab.In(t.Context())))
		var snapshot Snapshot
		check(tab.Start(t.Context(), Request()).Wait(&snapshot))
		documents, err := snapshot.Read(Source{})
		check(err)
		return Compose(documents[0], Rect{W: 600, H: 400}, Scaling{Device: 1, Zoom: 1})
	}
}

func names(nodes []*Node) []string {
	var found []string
	for _, n := range nodes {
		found = append(found, n.Label())
	}
	return found
}

func TestReadingRealSnapshots(t *testing.T) {
	read := reader(t)
	same := func(what string, got []string, want ...string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}

	page := read(`<div style="height:20px;overflow:auto"><p style="height:99px"></p><button>Scrolled away</button>
		<button style="position:absolute;top:100px">Absolute</button><button style="position:fixed;top:150px">Fixed</button></div>
		<div style="position:relative;height:20px;overflow:hidden"><button style="position:absolute;top:100px">Contained</button></div>
		<a href="#" style="display:contents"><b>Boxless</b></a>`)
	same("what escapes a pane", names(slices.DeleteFunc(page.Controls, func(n *Node) bool { return n.Visible().Empty() })), "Absolute", "Fixed", "Boxless")

	page = read(`<p><button>Under</button> hidden</p><p style="margin-top:99px"><button>Clear</button></p>
		<div style="position:absolute;top:0;left:0;width:500px;height:60px;background:#fff"><button>Over</button></div>`)
	same("suspects", names(page.Suspects()), "Under")
	var painted []string
	for _, box := range page.TextBoxes() {
		painted = append(painted, box.Text)
	}
	same("painted text", painted, "Clear", "Over")

	page = read(`<h1>Search tips</h1><input type="search" placeholder="Find a product"><button>加入购物车</button><label>Email: <input></label>`)
	same("a search in plain words", names(page.Search("the search box", 1)), "Find a product")
	same("a search in Chinese", names(page.Search("购物车按钮", 20)), "加入购物车")
	same("a loose name", names(page.Named("textbox", "email")), "Email:")

	page = read(`<div><span>Ann</span><button>Like</button><br><span>Bob</span><button>Like</button></div>
		<section><div><h3>Kettle</h3><p>$9 <button>Add</button></div><div><h3>Pot</h3><p>$9 <button>Add</button></div></section>
		<a href="http://shop.test/2">Next</a><a href="http://shop.test/2">Next</a><p><i><button>Twin</button><button>Twin</button></i>`)
	var rows []string
	for _, n := range page.Controls {
		rows = append(rows, fmt.Sprint(RowOf(n), " ", Ambiguous(n)))
	}
	same("rows", rows, "Ann false", "Bob false", "Kettle | $9 false", "Pot | $9 false", " false", " false", " true", " true")

	page = read(`<table onclick="1"><tr><td>1<td>2<tr><td>8<td>9</table><div onclick="1"><div>One card</div><div>in two parts</div></div>`)
	same("the items of a listener", names(page.Controls), "1 2 8 9", "1", "2", "8", "9", "One card in two parts")
	same("a name's line breaks", []string{page.Line(page.Controls[5], "E5")}, `clickable "One card\nin two parts" [E5]`)

	page = read(`<form aria-label="Login"><h2>Welcome</h2><input title="Old" type="password" value="hush"><input title="New" autocomplete="new-password" value="hush"></form>`)
	ref := func(n *Node) string { return fmt.Sprint("E", slices.Index(page.Controls, n)) }
	same("the tree", page.Lines(Outline{Ref: ref}),
		`form "Login":`, `  heading "Welcome"`, `  textbox "Old" [E0] password filled`, `  textbox "New" [E1] password filled`)
	if values := strings.Join(page.FormValues(), " "); strings.Contains(values, "hush") {
		t.Errorf("the form values hold a password: %s", values)
	}
}

func TestParseColor(t *testing.T) {
	for css, want := range map[string]string{
		"rgb(204, 0, 16)": "cc0010 true", "rgba(0, 0, 0, 0.5)": "000000 false", "color(srgb 1 0 0)": "ff0000 true",
		"oklch(1 0.2 30 / 0.1)": "ffffff false", "": "000000 false",
	} {
		if rgb, opaque := parseColor(css); fmt.Sprintf("%06x %t", rgb, opaque) != want {
			t.Errorf("%q gave %06x %t, want %s", css, rgb, opaque, want)
		}
	}
}

func TestShortenCountsCharactersAndMarksTheCut(t *testing.T) {
	if got := Shorten("一二三四", 4) + Shorten("一二三四五", 4); got != "一二三四一二三…" {
		t.Errorf("got %s", got)
	}
}

func TestColorsHaveEverydayNames(t *testing.T) {
	for rgb, want := range map[uint32]string{
		0xff0000: "red", 0x008000: "green", 0x0000ff: "blue", 0xffff00: "yellow", 0xffa500: "orange", 0x800080: "purple",
		0xff00ff: "magenta", 0x00ffff: "cyan", 0xffc0cb: "pink", 0x8b4513: "brown", 0x808080: "grey", 0: "black", 0xffffff: "white",
	} {
		if got := colorName(rgb); got != want {
			t.Errorf("%06x is called %s, want %s", rgb, got, want)
		}
	}
}
