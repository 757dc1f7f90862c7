package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/tapeformat"
	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/session"
)

const (
	// storageBinding is how storage.js reports. It hides that from the page.
	storageBinding = "__tabstepStorage"
	// checkpointAllowance is how much tape each navigation earns for checkpoints,
	// so that a site with much storage gets fewer of them.
	checkpointAllowance = 64 << 10
)

// Checkpoint is all that a context with one tab holds as a new document begins in it.
type Checkpoint struct {
	URL        string `json:"url"`
	Referrer   string `json:"referrer,omitempty"`
	WindowName string `json:"window_name,omitempty"`
	// History has the URLs of the entries before it, oldest first.
	History []string `json:"history,omitempty"`
	// Tab is the tab's number, and TabsOpened the highest so far.
	Tab        int       `json:"tab"`
	TabsOpened int       `json:"tabs_opened"`
	Pointer    dom.Point `json:"pointer"`
	Cookies    []Cookie  `json:"cookies,omitempty"`
	// Origins are those that store anything.
	Origins []originStorage `json:"origins,omitempty"`
}

// originStorage is one origin of a Playwright storage state, with the tab's sessionStorage.
type originStorage struct {
	Origin         string          `json:"origin"`
	LocalStorage   json.RawMessage `json:"localStorage,omitempty"`
	SessionStorage json.RawMessage `json:"sessionStorage,omitempty"`
	IndexedDB      json.RawMessage `json:"indexedDB,omitempty"`
}

// knownOrigin is what has last been reported of an origin. An empty store is nil.
type knownOrigin struct {
	local, databases json.RawMessage
	sessions         map[*Tab]json.RawMessage
	// tooLarge is set if its two areas were not copied, and databasesUnknown if its databases have changed or were not.
	tooLarge, databasesUnknown bool
}

// storageReport is a message of storage.js.
type storageReport struct {
	Kind, Origin              string
	Local, Session, Databases json.RawMessage
	Incomplete                bool
	// These describe a document that begins.
	URL, Referrer, Name string
	Began               tapeformat.Time
	HistoryLength       int
	// NewEntry is unset after a reload or a move through the history, which restore scroll and forms.
	NewEntry bool
}

// navigationStart is what was known as a tab asked for a document.
type navigationStart struct {
	at      tapeformat.Time
	get     bool
	cookies func() ([]Cookie, error)
}

// Checkpoints follows a context's storage, and writes a [Checkpoint] to the tape at
// each top-level navigation at which it knows all of it. Its methods do nothing on nil.
type Checkpoints struct {
	context *Context

	mu      sync.Mutex
	origins map[string]*knownOrigin
	// impossible is set for good once the context holds what no checkpoint can: a
	// service worker, a cache, files, or the storage of another origin's frame.
	impossible bool
	// restoring is set while blank documents are being given a checkpoint's storage.
	restoring bool
	started   navigationStart
	// finish completes the checkpoint of the document that last began, once its databases are known.
	finish    func(from proto.RuntimeExecutionContextID, databases json.RawMessage)
	allowance int
}

// newCheckpoints returns nil for a context that keeps none. An attached browser's
// may hold the user's own cookies, which stay off the tape.
func newCheckpoints(c *Context, storage []byte) *Checkpoints {
	if c.Browser.Options.Attached || !c.Network.Taping() {
		return nil
	}
	k := &Checkpoints{context: c}
	var state struct{ Origins []originStorage }
	_ = json.Unmarshal(storage, &state) // it is empty, or was checked when it was read
	k.reset(state.Origins, nil)
	return k
}

// reset needs mu, once the context has a tab.
func (k *Checkpoints) reset(origins []originStorage, t *Tab) {
	k.origins = map[string]*knownOrigin{}
	for _, saved := range origins {
		known := k.origin(originOf(saved.Origin))
		known.local, known.sessions[t], known.databases = saved.LocalStorage, saved.SessionStorage, saved.IndexedDB
	}
}

func (k *Checkpoints) origin(name string) *knownOrigin {
	if k.origins[name] == nil {
		k.origins[name] = &knownOrigin{sessions: map[*Tab]json.RawMessage{}}
	}
	return k.origins[name]
}

// originOf returns the origin of a URL as the browser has written it, or "" if it is no web page's.
func originOf(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "http" && scheme != "https" {
		return ""
	}
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority[strings.LastIndex(authority, "@")+1:]
}

// attach prepares a new target, before its first script.
func (k *Checkpoints) attach(target *Target) {
	if k == nil {
		return
	}
	life := k.context.Browser.Life
	if target.rendersPage() {
		target.Start(life, proto.RuntimeAddBinding{Name: storageBinding})
		target.Start(life, proto.PageAddScriptToEvaluateOnNewDocument{Source: fmt.Sprintf("(%s)(%q)", script("storage"), storageBinding)})
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	// A worker may write to the databases unseen. A service worker outlives its documents.
	k.impossible = k.impossible || target.kind == "service_worker"
	if origin := originOf(strings.TrimPrefix(target.firstURL, "blob:")); origin != "" {
		k.origin(origin).databasesUnknown = true
	}
}

// BeforeAction has the active tab report its storage if the action may take its document away unannounced.
func (k *Checkpoints) BeforeAction(kind session.Kind) {
	if k == nil || kind != session.Navigate && kind != session.CloseTab {
		return
	}
	for _, t := range k.context.Tabs.All() {
		t.Root.Start(k.context.Browser.Life, proto.RuntimeEvaluate{Expression: fmt.Sprintf("globalThis[Symbol.for(%q)]?.()", storageBinding), Silent: true})
	}
}

// handleEvent does not block.
func (k *Checkpoints) handleEvent(source *Target, event chrome.Event) {
	var (
		sent   proto.NetworkRequestWillBeSent
		called proto.RuntimeBindingCalled
		report storageReport
	)
	switch {
	case k == nil || source.tab == nil:
	case bytes.Contains(event.Params, []byte(`"type":"Document"`)) && event.As(&sent) && sent.FrameID == source.tab.MainFrame():
		k.mu.Lock()
		defer k.mu.Unlock()
		k.started = navigationStart{tapeformat.Now(), sent.Request.Method == http.MethodGet, k.context.Storage.askCookies(k.context.Browser.Life)}
	case bytes.Contains(event.Params, []byte(storageBinding)) && event.As(&called) && called.Name == storageBinding:
		if json.Unmarshal([]byte(called.Payload), &report) == nil {
			k.handleReport(source.tab, called.ExecutionContextID, report)
		}
	}
}

func (k *Checkpoints) handleReport(t *Tab, from proto.RuntimeExecutionContextID, report storageReport) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.restoring {
		return
	}
	known := k.origin(report.Origin)
	switch report.Kind {
	case "unsupported":
		k.impossible = true
	case "written":
		known.databasesUnknown = true
	case "began":
		known.databasesUnknown, k.finish = false, nil
		fallthrough
	case "areas":
		known.local, known.sessions[t], known.tooLarge = report.Local, report.Session, report.Incomplete
		if report.Kind == "began" {
			k.begin(t, from, report)
		}
	case "databases":
		known.databases, known.databasesUnknown = report.Databases, known.databasesUnknown || report.Incomplete
		if k.finish != nil && !report.Incomplete {
			k.finish(from, report.Databases)
		}
	}
}

// begin starts on a checkpoint for a document that has begun, if one is possible. It needs mu.
func (k *Checkpoints) begin(t *Tab, document proto.RuntimeExecutionContextID, report storageReport) {
	c, started := k.context, k.started
	k.started, k.allowance = navigationStart{}, k.allowance+checkpointAllowance
	c.mu.Lock()
	alone, opened := len(c.Tabs.open) == 1, c.Tabs.opened
	c.mu.Unlock()
	// Another tab has memory that only its own steps can rebuild.
	if k.impossible || !alone || !started.get || !report.NewEntry || c.notLive.Load() {
		return
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(t.ID, "t")) // addTab wrote it
	checkpoint := Checkpoint{URL: report.URL, Referrer: report.Referrer, WindowName: report.Name, Tab: number, TabsOpened: opened, Pointer: c.Held.Pointer()}
	var others []originStorage
	for _, name := range slices.Sorted(maps.Keys(k.origins)) {
		if known := k.origins[name]; known.tooLarge || known.databasesUnknown {
			return
		} else if name != report.Origin {
			others = append(others, originStorage{name, known.local, known.sessions[t], known.databases})
		}
	}
	history := t.Root.Start(c.Browser.Life, proto.PageGetNavigationHistory{})
	k.finish = func(from proto.RuntimeExecutionContextID, databases json.RawMessage) {
		if from != document {
			return
		}
		size := 0
		for _, origin := range append(others, originStorage{report.Origin, report.Local, report.Session, databases}) {
			if held := len(origin.LocalStorage) + len(origin.SessionStorage) + len(origin.IndexedDB); held > 0 {
				checkpoint.Origins, size = append(checkpoint.Origins, origin), size+held
			}
		}
		if k.finish = nil; size <= k.allowance {
			k.allowance -= size
			go k.write(checkpoint, started, history, report)
		}
	}
}

func (k *Checkpoints) write(checkpoint Checkpoint, started navigationStart, call *chrome.Pending, report storageReport) {
	var (
		history proto.PageGetNavigationHistoryResult
		err     error
	)
	before := report.HistoryLength - 1
	if checkpoint.Cookies, err = started.cookies(); err != nil || call.Wait(&history) != nil || before < 0 || before > history.CurrentIndex {
		return
	}
	for i, entry := range history.Entries[:before] {
		if originOf(entry.URL) == "" && (i > 0 || entry.URL != BlankURL) {
			return
		}
		checkpoint.History = append(checkpoint.History, entry.URL)
	}
	body, _ := json.Marshal(checkpoint) // all of it was read from JSON
	request := &tapeformat.Request{At: started.at, Method: http.MethodGet, URL: checkpoint.URL, Type: "Document"}
	k.context.Network.Record(tapeformat.Entry{Kind: tapeformat.KindCheckpoint, At: report.Began, Request: request, Body: body})
}
