package e2e

import (
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/session"
)

// countingShop serves the demo's shop, and counts its requests.
func countingShop(t testing.TB) (url string, requests *atomic.Int32) {
	shop, requests := assets.Shop(), new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		shop.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

// shopLayout returns the centre of each element of the purchase, from a scripted run.
func shopLayout(t *testing.T) map[string]image.Point {
	u := newUser(t)
	url, _ := countingShop(t)
	var script []string
	for _, name := range []string{"Blue Kettle", "Add to cart", "Add warranty", "Checkout", "Full name", "Street address", "Country", "Place order"} {
		verb := "click"
		if name == "Add warranty" || name == "Country" || name == "Place order" {
			verb = "hover"
		}
		script = append(script, fmt.Sprintf(`{"action": %q, "name": %q}`, verb, name))
	}
	u.ok("run", "--url", url, "--script", u.file("layout.jsonl", script...), "--approve", "none")
	centres := map[string]image.Point{}
	for _, step := range u.show("last").Steps {
		box := step.Target.Box
		centres[step.Target.Name] = image.Pt(box.X+box.Width/2, box.Y+box.Height/2)
	}
	return centres
}

// buyer makes the purchase. It offers a warranty on the way, and fills in the form in one
// batch, whose end it gives again after a rewind.
func buyer(at map[string]image.Point, oneAction bool) func(modeltest.View) modeltest.Batch {
	click := func(name string) modeltest.Gesture { return modeltest.Gesture{Verb: "click", At: at[name]} }
	fill := func(name, text string) modeltest.Gesture {
		return modeltest.Gesture{Verb: "fill", At: at[name], Text: text}
	}
	name, street := fill("Full name", "Ada Lovelace"), fill("Street address", "12 Mill Lane")
	var batches []modeltest.Batch
	for _, gestures := range [][]modeltest.Gesture{
		{click("Blue Kettle")}, {click("Add to cart")}, {click("Add warranty")}, {click("Checkout")},
		{name, fill("Street address", "Wrong Street")}, {street, fill("Country", "United Kingdom")}, {click("Place order")},
	} {
		size := len(gestures)
		if oneAction {
			size = 1
		}
		for part := range slices.Chunk(gestures, size) {
			batches = append(batches, modeltest.Batch{Say: "I go on.", Gestures: part})
		}
	}
	batches[len(batches)-1].SafetyCheck = "This spends money."
	return modeltest.Batches(batches...)
}

func TestEachNativeInterfaceMakesTheDemoPurchase(t *testing.T) {
	t.Parallel()
	layout := shopLayout(t)
	for _, each := range modeltest.Interfaces() {
		// One model for each syntax; internal/agent tests the coordinates of the others.
		if !slices.ContainsFunc([]string{"gpt", "gemini-3", "Qwen3", "TARS-1.5", "Fara-7B", "Holo2"}, func(name string) bool { return strings.Contains(each.Model, name) }) {
			continue
		}
		t.Run(each.Model, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.env = append(u.env, "OPENAI_API_KEY="+modeltest.Key, "GEMINI_API_KEY="+modeltest.Key)
			url, requests := countingShop(t)
			model := each.Start(t, image.Pt(1280, 720), buyer(layout, each.OneAction))
			run := u.start("run", "Buy a blue kettle", "--url", url, "--model", each.Model, "--base-url", model.URL, "--toolset", "native",
				"--hold-writes=false", "--json", "--expect-text", "Order 1042 placed", "--expect-text", "12 Mill Lane",
				"--expect-js", `document.querySelector("#total").textContent === "$42"`)
			asked, rewound := false, false
			for nth, ordered := 1, false; !ordered; nth++ {
				pending := run.event("waiting", nth).Pending
				switch summary := pending.Summary; {
				case pending.Kind == session.PendingQuestion:
					contains(t, summary, "This spends money.")
					u.ok("ctl", "answer", pending.ID, "yes")
					asked = true
				case strings.Contains(summary, "Add warranty"):
					u.ok("ctl", "veto", pending.ID, "--note", "no warranty")
				case strings.Contains(summary, "Wrong Street"):
					before := requests.Load()
					u.ok("ctl", "rewind", fmt.Sprint(pending.Step))
					equal(t, "requests during the rewind", requests.Load(), before)
					u.ok("ctl", "resume")
					rewound = true
				default:
					u.ok("ctl", "approve", pending.ID)
					ordered = strings.Contains(summary, "Place order")
				}
			}
			run.exits(0)
			seen := model.Requests()
			last := seen[len(seen)-1]
			equal(t, "the rewind, the question and the acknowledgement", fmt.Sprint(rewound, asked, last.Acknowledged), fmt.Sprint(true, each.HasSafetyChecks, each.HasSafetyChecks))
			contains(t, last.Everything, "no warranty", "rewound")
			contains(t, u.ok("export", "last", "--format", "training", "-o", "-"), `\"action\":\"click\",\"target\":{\"x\":`)
		})
	}
}
