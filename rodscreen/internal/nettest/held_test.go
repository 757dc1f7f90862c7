package nettest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

// answer waits for a held write that blocks its step, and gives it the command.
func (r *run) answer(want string, command session.Command) {
	r.t.Helper()
	held := r.pending(session.PendingRequest)
	if !strings.Contains(held.Summary, want) || held.Background {
		r.t.Fatalf("%s is held (in the background: %t), want %s", held.Summary, held.Background, want)
	}
	command.ID = held.ID
	r.send(command)
}

func TestHeldWritesAndMessagesOnARealPage(t *testing.T) {
	t.Parallel()
	site, folder := serve(t), t.TempDir()
	site.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	check(t, os.WriteFile(filepath.Join(folder, "a.txt"), []byte("from disk"), 0o600))
	r := open(t, site.at("shop", "/held.html"), setup{Config: session.Config{HoldMessages: true, Policy: session.Policy{UploadDir: folder}}})
	approve, veto := session.Command{Verb: session.Approve}, session.Command{Verb: session.Veto}
	site.await(1, "FRAME subscribe")
	site.await(3, "FRAME still here")

	r.do(typeIn("Quantity", "100"))
	step := r.begin(click("Save"))
	if fields := fmt.Sprint(r.pending(session.PendingRequest).Write.Fields); fields != "[{qty 100 typed} {rev 3 hidden}]" {
		t.Errorf("the fields are %s", fields)
	}
	r.answer("qty=100", session.Command{Verb: session.Edit, Body: new("rev=3\nqty=one & a half")})
	if site.heardExactly(1, "POST /save"); site.count("POST /save rev=3&qty=one+%26+a+half") != 1 || !strings.Contains(r.finished(step).Result, "operator edited the body") {
		t.Errorf("the site heard %q, and the agent %q", site.lines("POST"), r.finished(step).Result)
	}
	step = r.begin(click("Note"))
	r.answer("draft", session.Command{Verb: session.Edit, Body: new("")})
	if r.finished(step); !slices.Equal(site.lines("PUT"), []string{"PUT /note"}) {
		t.Errorf("an emptied body came as %q", site.lines("PUT"))
	}

	step = r.begin(click("Override"))
	r.answer("GET (as DELETE)", veto)
	r.finished(step)
	step = r.begin(click("Large"))
	r.answer("(about 9 MB, not read)", approve)
	r.finished(step)
	if site.await(1, "POST /large"); len(site.lines("POST /large")[0]) != len("POST /large ")+9<<20 {
		t.Error("the large body did not arrive whole")
	}
	r.do(`{"action":"file_upload","selector":"#file","paths":["a.txt"]}`)
	step = r.begin(click("Upload"))
	if detail := r.pending(session.PendingRequest).Detail; detail != `f=(file "a.txt", size unknown)` && detail != `f=(file "a.txt", 9 bytes)` {
		t.Errorf("the upload is shown as %s", detail)
	}
	r.answer("/upload", approve)
	r.finished(step)

	step = r.begin(click("Talk"))
	r.pending(session.PendingRequest)
	site.await(site.count(`FRAME {"type":"ping"}`)+2, `FRAME {"type":"ping"}`)
	site.await(site.count("FRAME still here")+2, "FRAME still here")
	if site.count("FRAME first")+site.count("POST /beacon") > 0 {
		t.Fatal("something left before it was approved")
	}
	r.answer("first", session.Command{Verb: session.Edit, Body: new("1st")})
	r.answer("second", veto)
	r.answer("third", approve)
	r.answer("fourth", approve)
	r.finished(step)
	step = r.begin(click("Work"))
	r.send(session.Command{Verb: session.Approve, ID: r.pending(session.PendingRequest).ID})
	r.finished(step)
	site.await(1, "FRAME last words")
	site.await(1, "POST /beacon fourth")
	said := slices.DeleteFunc(site.lines("FRAME"), regexp.MustCompile(`ping|still here`).MatchString)
	if want := []string{"FRAME subscribe", "FRAME 1st", "FRAME third", "FRAME last words"}; !slices.Equal(said, want) || site.count("GET /item") > 0 {
		t.Errorf("the site heard %q and %q", said, site.lines("GET /item"))
	}

	// A rebuilt page has a new socket, which must be held too.
	r.rewind(1)
	step = r.begin(click("Talk"))
	for range 4 {
		r.send(session.Command{Verb: session.Veto, ID: r.pending(session.PendingRequest).ID})
	}
	r.finished(step)
	if site.quiet(); site.count("FRAME first")+site.count("FRAME second") > 0 {
		t.Errorf("after a rewind the site heard %q", site.lines("FRAME"))
	}

	step = r.begin(click("Hang"))
	r.answer("/never", approve)
	r.finished(step)
	if result := r.do(`{"action":"done"}`).Result; !strings.Contains(result, "/never had no answer") {
		t.Errorf("the run ended with %q", result)
	}
}

func TestSecretsThatRealFieldsReshapeStayOutAndAreRewound(t *testing.T) {
	t.Parallel()
	site := serve(t)
	secrets := []session.Secret{{Name: "ACCOUNT", Value: "6011000990139424"}, {Name: "CODE", Value: "480716"}, {Name: "WORD", Value: "Grüße-密-77"}}
	r := open(t, strings.Replace(site.at("shop", "/fields.html"), "//", "//ada:Url-pass-12@", 1), setup{Config: session.Config{Secrets: secrets}})
	r.do(typeIn("Account", "{{ACCOUNT}}"), typeIn("Digit 0", "{{CODE}}"), typeIn("Word", "{{WORD}}"), click("Show"),
		typeIn("New", "Shown-pass-58"), typeIn("Check", "737"), `{"action":"read_page"}`, click("Send"))
	last := r.do(look)
	site.heardExactly(1, "POST /verify n=6011+0009+9013+9424&d0=4&d1=8&d2=0&d3=7&d4=1&d5=6&w=Gr%FC%DFe-%26%2323494%3B-77&old=Stored-pass-31&new=Shown-pass-58&c=737")
	r.shows("Step 4 of 9")

	snapshot, _ := r.Snapshot()
	record := []any{snapshot, r.events(session.EventRequest), r.events(session.EventConsole), r.events(session.EventOperator)}
	for id := range snapshot.Frame {
		record = append(record, r.frame(id+1))
	}
	text, err := json.Marshal(record)
	check(t, err)
	if leak := regexp.MustCompile(`.{0,80}(6011.0009|480716|d1=8|"[87]\\?"|"737|c=737|Gr(ü|%FC)|-pass-|ya29).{0,40}`).Find(text); leak != nil {
		t.Errorf("the record holds %s", leak)
	}
	r.rewindExactly(site, last.ID)
}
