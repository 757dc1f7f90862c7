package session_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/fakescreen"
	"github.com/tabstep/tabstep/session"
)

const (
	formType = "application/x-www-form-urlencoded"
	jsonType = "application/json"
)

func post(path, contentType, body string) session.Request {
	return session.Request{Method: "POST", URL: fakescreen.URL + path, ContentType: contentType, Body: []byte(body)}
}

func multipartPost(parts ...string) session.Request {
	body := "--b\r\nContent-Disposition: form-data; " + strings.Join(parts, "\r\n--b\r\nContent-Disposition: form-data; ") + "\r\n--b--\r\n"
	return post("up", "multipart/form-data; boundary=b", body)
}

// afterTyping returns a run that has typed "hello", and whose next step waits.
func afterTyping(t *testing.T, config session.Config) *run {
	config.Agent, config.HoldWrites = agentOf(t, typeHello, clickAir), true
	r := start(t, config)
	r.approve()
	r.until("the second step", func(s session.Snapshot) bool { return len(s.Queue) > 0 && s.Queue[0].Step == 2 })
	return r
}

// offered is a request that a page has made. held is zero if it did not have to wait.
type offered struct {
	held    session.Pending
	verdict chan error
	sent    string
}

func (r *run) offer(request session.Request) *offered {
	o := &offered{verdict: make(chan error, 1), sent: string(request.Body)}
	waits := make(chan struct{})
	request.Held, request.Replace = func() { close(waits) }, func(body []byte) { o.sent = string(body) }
	go func() { o.verdict <- r.screen.admit(r.t.Context(), request) }()
	select {
	case <-waits:
		queue := r.now().Queue
		o.held = queue[len(queue)-1]
	case err := <-o.verdict:
		o.verdict <- err
	}
	return o
}

func (r *run) holds(request session.Request) bool {
	o := r.offer(request)
	if o.held.ID != "" {
		r.send(session.Command{Verb: session.Veto, ID: o.held.ID})
	}
	return o.held.ID != ""
}

func TestWhatCountsAsAWrite(t *testing.T) {
	r := afterTyping(t, session.Config{})
	with := func(request session.Request, method string, headers map[string]string) session.Request {
		request.Method, request.Headers = method, headers
		return request
	}
	query := post("graphql", jsonType, `{"query":"query Q($a: Int = 1) { me { ...F } } fragment F on U { mutation }","variables":{}}`)
	beacon := post("log", "", "x")
	beacon.Beacon = true
	for _, request := range []session.Request{
		query, beacon, post("graphql", jsonType, `[{"query":"{a}"},{"query":"{b}"}]`), post("graphql", "application/graphql", "{ a }"),
		with(post("a?_method=get", "", ""), "GET", nil), with(post("a?_method=DELETE", "", ""), "OPTIONS", nil),
		with(post("graphql?query=%7Ba%7D", "", ""), "GET", nil), with(post("socket", "", "buy"), session.MethodMessage, nil),
	} {
		if r.holds(request) {
			t.Errorf("%s %s %s was held", request.Method, request.URL, request.Body)
		}
	}
	beacon.URL += "?_method=delete"
	for _, request := range []session.Request{
		post("orders", jsonType, `{"query":"{\"status\": \"open\"}"}`), post("orders", jsonType, `{"query":"{status: 'open'}"}`),
		post("orders", jsonType, `{"query":"{}"}`), post("orders", jsonType, `{"query":""}`), post("orders", jsonType, `[]`),
		post("graphql", jsonType, `{"query":"fragment F on U { a }"}`), post("graphql", jsonType, `{"query":"{a} mutation {b}"}`),
		post("graphql", jsonType, `{"query":"mutation {b}","query":"{a}"}`), post("graphql", jsonType, `{"query":"{a}","drop":true}`),
		post("graphql", jsonType, `{"query":"`+strings.Repeat("{a", 100_000)+`"}`),
		with(query, "POST", map[string]string{"X-Http-Method": "delete"}), beacon,
		with(post("a", "", ""), "GET", map[string]string{"x-method-override": "PUT"}), with(post("a?x=1&%5Fmethod=patch", "", ""), "HEAD", nil),
		with(post("graphql?query=mutation%7Ba%7D", "", ""), "GET", nil),
	} {
		if !r.holds(request) {
			t.Errorf("%s %s %.80s passed unasked", request.Method, request.URL, request.Body)
		}
	}
}

func TestAlwaysCoversOnlyWhatItsRuleSays(t *testing.T) {
	graphQL := func(document, variables string) session.Request {
		return post("graphql", jsonType, fmt.Sprintf(`{"query":%q,"variables":%s}`, document, variables))
	}
	for _, test := range []struct {
		first, covered session.Request
		words          string
		others         []session.Request
	}{{
		post("doku.php?id=start", formType, "sectok=&do=login&u=ada&p=x"), post("doku.php?id=start", formType, "u=bob&p=y&do=login&sectok=1"),
		"POST http://synthetic.invalid/doku.php?id=start with do=login and any values in just the fields p, sectok, u",
		[]session.Request{
			post("doku.php?id=other", formType, "sectok=&do=login&u=ada&p=x"), post("doku.php?id=start", formType, "sectok=&do=delete&u=ada&p=x"),
			post("doku.php?id=start", formType, "sectok=&do=login&u=ada&p=x&text="), post("doku.php?id=start", formType, ""),
		},
	}, {
		post("rpc?_=1750000000123", jsonType, `{"method":"note.save","params":{"tags":["a"]}}`),
		post("rpc?_=1750000000999", jsonType, `{"method":"note.save","params":{"tags":["b","c"]}}`),
		"POST http://synthetic.invalid/rpc?_=* with method=note.save and any values in just the fields params.tags[]",
		[]session.Request{
			post("rpc?_=1750000000123", jsonType, `{"method":"note.drop","params":{"tags":["a"]}}`),
			post("rpc?_=1750000000123", jsonType, `{"method":"note.save","params":{"tags":["a"],"all":true}}`),
		},
	}, {
		graphQL("mutation Do($id: ID) { pages { save(id: $id) } }", `{"id":1}`), graphQL("mutation Do($id: ID) {pages{save(id:$id)}}", `{"id":2}`),
		"with the GraphQL mutation Do (pages) and any values in just the fields variables.id",
		[]session.Request{graphQL("mutation Do($id: ID) { pages { save: drop(id: $id) } }", `{"id":1}`)},
	}, {
		post("hook", formType, `payload={"action":"star","id":1}`), post("hook", formType, `payload={"action":"star","id":2}`), "payload.action=star",
		[]session.Request{post("hook", formType, `payload={"action":"erase","id":1}`)},
	}, {
		post("xmlrpc", "text/xml", "<call>get</call>"), post("xmlrpc", "text/xml", "<call>get</call>"), "with exactly this body",
		[]session.Request{post("xmlrpc", "text/xml", "<call>drop</call>")},
	}} {
		r := afterTyping(t, session.Config{})
		first := r.offer(test.first).held
		wantText(t, first.Write.Rule, test.words)
		r.send(session.Command{Verb: session.Approve, ID: first.ID, Always: true})
		if rules := r.now().Rules; len(rules) != 1 || rules[0].Text != first.Write.Rule || !rules[0].Send {
			t.Fatalf("rules = %+v", rules)
		}
		if covered := r.offer(test.covered); covered.held.ID != "" || <-covered.verdict != nil {
			t.Errorf("%s does not cover %s", first.Write.Rule, test.covered.Body)
		}
		for _, other := range test.others {
			if !r.holds(other) {
				t.Errorf("%s covers %s %s", first.Write.Rule, other.URL, other.Body)
			}
		}
		r.send(session.Command{Verb: session.Forget, ID: r.now().Rules[0].ID})
		if !r.holds(test.covered) || len(r.now().Rules) != 0 {
			t.Errorf("%s still stands", first.Write.Rule)
		}
		r.refuses(session.Command{Verb: session.Forget, ID: "r1"}, `no rule "r1"; those that stand: `)
	}
}

func TestNoRequestWaitsBesideARuleThatCoversIt(t *testing.T) {
	r := afterTyping(t, session.Config{})
	first := r.offer(order())
	verdicts := make(chan error)
	for range 50 {
		go func() { verdicts <- r.screen.admit(t.Context(), order()) }()
	}
	r.send(session.Command{Verb: session.Veto, ID: first.held.ID, Always: true})
	if queue := r.now().Queue; len(queue) != 1 {
		t.Fatalf("%d items wait", len(queue))
	}
	for range 50 {
		if <-verdicts == nil {
			t.Error("a request was let out")
		}
	}
}

func TestASitesRuleCanBeForgotten(t *testing.T) {
	r := afterTyping(t, session.Config{})
	link := session.Request{Method: "GET", URL: "https://other.example/", TopLevel: true}
	r.send(session.Command{Verb: session.Veto, ID: r.offer(link).held.ID, Always: true})
	rule := r.now().Rules[0]
	if rule.String() != "never send the browser to other.example" || r.holds(link) {
		t.Fatalf("the rule is %q", rule)
	}
	if r.send(session.Command{Verb: session.Forget, ID: rule.ID}); !r.holds(link) {
		t.Error("the site was not asked about again")
	}
}

func TestAHeldWriteListsWhatWasTypedFirst(t *testing.T) {
	screen := newScreen()
	screen.seen = func(frame *session.Frame) {
		frame.Inputs = []session.Input{{Handle: "a", Name: "rev", Kind: session.InputHidden}, {Handle: "b", Name: "do", Kind: session.InputHidden}, {Handle: "c", Name: "text"}}
		if frame.Elements[0].Value == "" {
			frame.Inputs[2].Value = "The old page"
		}
	}
	r := afterTyping(t, session.Config{Screen: screen})
	got := fmt.Sprint(r.offer(post("save", formType, "sectok=4f&rev=9&do=save&minor=1&text=&summary=say+hello")).held.Write.Fields)
	if want := "[{text  typed} {summary say hello typed} {do save plain} {minor 1 plain} {rev 9 hidden} {sectok 4f token}]"; got != want {
		t.Errorf("fields = %s", got)
	}
}

func TestWhatIsNotKnownOfABodyIsSaid(t *testing.T) {
	r := afterTyping(t, session.Config{})
	upload := multipartPost(`name="f"; filename="a.pdf"` + "\r\n\r\n")
	wantText(t, r.offer(upload).held.Detail, `f=(file "a.pdf", 0 bytes)`)
	upload.Partial = true
	wantText(t, r.offer(upload).held.Detail, `f=(file "a.pdf", size unknown)`)
	large := r.offer(session.Request{Method: "PUT", URL: fakescreen.URL, UnreadSize: 60 << 20}).held
	wantText(t, large.Summary+large.Write.Note, "about 60 MB", "limit of 8 MB")
	r.refuses(session.Command{Verb: session.Edit, ID: large.ID, Body: new("x")}, "cannot be edited")
	long := r.offer(post("a", formType, "text="+strings.Repeat("x", 1<<20)+"&do=erase")).held
	wantText(t, long.Detail[len(long.Detail)-20:]+long.Write.Note, "do=erase", "Only the start")
}

func TestAnEditedBodyIsSentAndBothAreRecorded(t *testing.T) {
	r := afterTyping(t, session.Config{Secrets: []session.Secret{{Name: "KEY", Value: "s3cret&Key"}}})
	for _, test := range []struct {
		request               session.Request
		shown, from, to, want string
	}{
		{post("a", formType, "k=s3cret%26Key&text=one%0D%0Atwo&x=%7e"), "k={{KEY}}\ntext=one\n  two\nx=~", "two", "2 & 3", "k=s3cret%26Key&text=one%0D%0A2+%26+3&x=%7e"},
		{post("a", formType, "n=was+s3cret%26Key&all=1"), "n=was {{KEY}}\nall=1", "was {{KEY}}\nall=1", "is {{KEY}}\nnew=é", "n=is+s3cret%26Key&new=%C3%A9"},
		{post("a", jsonType, `{"k":"s3cret\u0026Key","password":"pw","n":1}`), "{\n  \"k\": \"{{KEY}}\",\n  \"password\": \"{{PASSWORD}}\",\n  \"n\": 1\n}", "1", "2", `{"k":"s3cret\u0026Key","password":"pw","n":2}`},
		{post("a", "text/plain", "buy 100"), "buy 100", "100", "1", "buy 1"},
		{
			multipartPost("name=\"n\"\r\n\r\n100", "name=\"f\"; filename=\"a\"\r\n\r\n\xff\x00"), "n=100\nf=(file \"a\", 2 bytes)", "100", "1",
			string(multipartPost("name=\"n\"\r\n\r\n1", "name=\"f\"; filename=\"a\"\r\n\r\n\xff\x00").Body),
		},
	} {
		o := r.offer(test.request)
		if o.held.Write.Body != test.shown {
			t.Errorf("the editor gets %q", o.held.Write.Body)
		}
		r.send(session.Command{Verb: session.Edit, ID: o.held.ID, Body: new(strings.Replace(test.shown, test.from, test.to, 1) + "\n")})
		if err := <-o.verdict; err != nil || o.sent != test.want {
			t.Errorf("sent %q, %v; want %q", o.sent, err, test.want)
		}
	}
	events, err := r.Events(t.Context(), 1)
	if log := fmt.Sprint(events); err != nil || strings.Contains(log, "s3cret") || r.now().Writes[3].Text != "buy 1" {
		t.Errorf("%v, log: %s", err, log)
	}
	wantText(t, fmt.Sprint(events), "The page's:\nbuy 100\nSent instead:\nbuy 1")
}

func TestASlipInAnEditedBodyLeavesItHeld(t *testing.T) {
	r := afterTyping(t, session.Config{Secrets: []session.Secret{{Name: "KEY", Value: planted}}})
	form, object := r.offer(post("a", formType, "a=1")).held.ID, r.offer(post("a", jsonType, `{"a":1}`)).held.ID
	r.refuses(session.Command{Verb: session.Edit, ID: form, Body: new("a=1\nmore")}, "line 2 is not name=value")
	r.refuses(session.Command{Verb: session.Edit, ID: form, Body: new("a={{KEY}}")}, "cannot add or move a secret")
	r.refuses(session.Command{Verb: session.Edit, ID: object, Body: new(`{"a":}`)}, "not valid JSON")
	r.refuses(session.Command{Verb: session.Edit, ID: r.now().Queue[0].ID, Body: new("a=1")}, "is a step")
	if now := r.now(); len(now.Queue) != 3 || len(now.Writes) != 0 {
		t.Errorf("queue = %+v, writes = %+v", now.Queue, now.Writes)
	}
}

func TestApproveWritesAsksOnlyAboutWhatLeaves(t *testing.T) {
	screen := newScreen()
	screen.during = func(ctx context.Context, step session.Order) error {
		if step.Action.Kind == session.Click {
			return screen.admit(ctx, order())
		}
		return nil
	}
	r := start(t, session.Config{
		Screen: screen, Approval: session.ApproveWrites, Policy: session.Policy{JavaScript: true},
		Agent: agentOf(t, typeHello, clickSubmit, `{"action": "javascript_exec", "value": "1"}`, `{"action": "navigate", "url": "other.example"}`, done),
	})
	for _, want := range []session.PendingKind{session.PendingRequest, session.PendingStep, session.PendingSite} {
		if asked := r.pending(); asked.Kind != want {
			t.Fatalf("asked about %+v, want a %s", asked, want)
		}
		r.approve()
	}
	r.ends(session.RunDone, "ok ok ok ok ok")
}

func TestMessagesAndBeaconsWaitOnceAStepHasRun(t *testing.T) {
	message := session.Request{Method: session.MethodMessage, URL: "ws://synthetic.invalid/", Body: []byte(`42["buy",{"id":7}]`)}
	beacon := post("log", "", "bought")
	beacon.Beacon = true
	opening := start(t, session.Config{Agent: agentOf(t, typeHello), HoldMessages: true})
	if opening.pending(); opening.holds(message) || opening.holds(beacon) {
		t.Error("what the page sent as it loaded was held")
	}
	r := afterTyping(t, session.Config{HoldMessages: true})
	if !r.holds(message) || !r.holds(beacon) {
		t.Error("what the page sent after a step passed unasked")
	}
	wantText(t, r.offer(message).held.Write.Rule, `MESSAGE ws://synthetic.invalid/ that starts with 42["buy"`)
}

// slowScreen has a write under way when the agent is done.
type slowScreen struct{ *watchedScreen }

func (slowScreen) Drain(context.Context) []session.Request {
	return []session.Request{{Method: "PUT", URL: fakescreen.URL + "big"}}
}

func TestARunDoesNotEndOverAWriteThatIsHeldOrUnderWay(t *testing.T) {
	for _, last := range [][]string{{done}, {}} {
		r := start(t, session.Config{Screen: slowScreen{newScreen()}, Agent: agentOf(t, append([]string{typeHello}, last...)...), HoldWrites: true})
		step := r.pending()
		autosave := r.offer(order())
		r.send(session.Command{Verb: session.Approve, ID: step.ID})
		waiting := r.until("the write to hold the run", func(s session.Snapshot) bool {
			return len(s.Queue) == 1 && !s.Queue[0].Background && s.Queue[0].ID != step.ID
		})
		if waiting.Status != session.RunLive || waiting.Queue[0].ID != autosave.held.ID {
			t.Fatalf("the run is %s, and waits for %+v", waiting.Status, waiting.Queue)
		}
		r.send(session.Command{Verb: session.Approve, ID: autosave.held.ID})
		summary := r.until("the end", func(s session.Snapshot) bool { return !s.Live }).Summary
		if err := <-autosave.verdict; err != nil {
			t.Error(err)
		}
		wantText(t, summary, "PUT http://synthetic.invalid/big had no answer", "may not have arrived")
	}
}

func TestAHeldWriteThatItsPageCancelsIsRecordedAsNotSent(t *testing.T) {
	r := afterTyping(t, session.Config{})
	page, leave := context.WithCancel(t.Context())
	autosave := order()
	autosave.Held = leave
	if r.screen.admit(page, autosave) == nil {
		t.Fatal("it was let out")
	}
	r.approve()
	r.ends(session.RunDone, "ok ok")
	events, err := r.Events(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, fmt.Sprint(events), "its page cancelled it")
}

func TestARecordingThatEndsWithAHeldWriteSaysSo(t *testing.T) {
	r := start(t, session.Config{Agent: agentOf(t), NoAgent: true, HoldWrites: true})
	r.in(session.StatePaused)
	r.offer(post("orders", formType, "item=kettle"))
	r.send(session.Command{Verb: session.Quit})
	wantText(t, r.ends(session.RunDone, "").Summary, "orders was still held at the end, and not sent")
}
