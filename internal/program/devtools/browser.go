package devtools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// Host is the run that shares its browser context.
type Host struct {
	// Context is the browser context's id, and FirstPage the target of its blank tab.
	Context, FirstPage string
	Width, Height      int
	// AwaitTarget returns once the run has set up a new page or frame, which may then start.
	AwaitTarget func(target string)
	// Notice tells the operator something. It is given the same text many times.
	Notice func(text string)
	// Closed is called when the program closes the browser.
	Closed func()
}

// Browser is the run's browser context as all of one program's connections see it.
type Browser struct {
	host Host

	mu sync.Mutex
	// contextOpen is set while the program holds the context as one that it created.
	contextOpen, contextUsed bool
	firstPageTaken           bool
	// kept holds the pages that the program has closed, and that stay open for
	// the run's checks and its last frame.
	kept map[string]bool
}

// NewBrowser returns a browser that no client has connected to.
func NewBrowser(host Host) *Browser { return &Browser{host: host, kept: map[string]bool{}} }

func (b *Browser) shows(info TargetInfo) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return info.Type == "browser" || info.Context == b.host.Context && !b.kept[info.ID]
}

// Intercept answers a call that must not reach the browser as it is, and
// otherwise returns the call to go on with. It may wait for the browser.
func (c *Conn) Intercept(ctx context.Context, call Message) (_ Message, answered bool) {
	answer := func(message Message) (Message, bool) {
		c.Answer(call, message)
		return call, true
	}
	c.noteUse(call)
	host := c.browser.host
	switch call.Method {
	case "Browser.close":
		defer host.Closed()
		return answer(Success(Fields{}))
	case "Target.createBrowserContext":
		return answer(c.createContext(call.Params))
	case "Target.disposeBrowserContext":
		return answer(c.disposeContext(ctx))
	case "Target.getBrowserContexts":
		return answer(Success(Fields{"browserContextIds": []string{}}))
	case "Target.getTargets":
		return answer(c.visibleTargets(ctx, call))
	case "Target.setDiscoverTargets":
		c.locked(func() { c.discovering = Decode[struct{ Discover bool }](call.Params).Discover })
	case "Target.createTarget":
		if c.takeFirstPage(call.Params) {
			return answer(c.attachFirstPage(ctx))
		}
		call.Params = withField(call.Params, "browserContextId", host.Context)
	case "Target.closeTarget", "Page.close":
		if page := c.Closes(call); page != "" && c.keepIfLast(ctx, page) {
			return answer(Success(Fields{"success": true}))
		}
	case "Runtime.runIfWaitingForDebugger":
		// The first client to say this starts a popup for both.
		if session := c.Session(call.Session); session.Type == "page" || session.Type == "iframe" {
			host.AwaitTarget(session.Target)
		}
	case "Storage.getCookies", "Storage.setCookies", "Storage.clearCookies",
		"Browser.grantPermissions", "Browser.setPermission", "Browser.resetPermissions", "Browser.cancelDownload":
		if c.Session(call.Session).Type == "browser" {
			call.Params = withField(call.Params, "browserContextId", host.Context)
		}
	case "Emulation.setDeviceMetricsOverride":
		if size := Decode[struct{ Width, Height int }](call.Params); size.Width > 0 && (size.Width != host.Width || size.Height != host.Height) {
			host.Notice(fmt.Sprintf("the program's viewport was dropped, and pages are %dx%d; to use its own, give --viewport %dx%d",
				host.Width, host.Height, size.Width, size.Height))
		}
		return answer(Success(Fields{}))
	case "Emulation.clearDeviceMetricsOverride", "Browser.setWindowBounds", "Browser.setContentsSize",
		"Browser.setDownloadBehavior", "Page.setDownloadBehavior", "Network.setCacheDisabled", "Network.setBypassServiceWorker":
		return answer(Success(Fields{})) // the run depends on its own settings for these
	case "Security.setIgnoreCertificateErrors":
		if Decode[struct{ Ignore bool }](call.Params).Ignore {
			host.Notice("the program's option to ignore certificate errors was dropped; give --ca-cert")
		}
		return answer(Success(Fields{}))
	case "Target.sendMessageToTarget", "Target.exposeDevToolsProtocol", "Network.loadNetworkResource", "Network.replayXHR",
		"Extensions.loadUnpacked", "Browser.crash", "Browser.crashGpuProcess":
		refusal := "the program called " + call.Method + ", which tabstep cannot supervise and refused"
		host.Notice(refusal)
		return answer(Failure(refusal))
	}
	return call, false
}

// createContext hands out the run's own context, which has the gates and the tape.
func (c *Conn) createContext(params json.RawMessage) Message {
	b := c.browser
	b.mu.Lock()
	open, used := b.contextOpen, b.contextUsed
	b.contextOpen, b.contextUsed = true, true
	b.mu.Unlock()
	if open {
		const refusal = "tabstep supervises one browser context at a time; close the first, or open a page in it"
		b.host.Notice("the program's second browser context was refused: " + refusal)
		return Failure(refusal)
	}
	if used {
		c.tell("", "Storage.clearCookies", Fields{"browserContextId": b.host.Context})
		b.host.Notice("the program's new browser context starts without cookies, but has the last one's local storage")
	}
	if Decode[struct{ ProxyServer string }](params).ProxyServer != "" {
		b.host.Notice("the program's proxy was dropped; set HTTPS_PROXY for tabstep")
	}
	return Success(Fields{"browserContextId": b.host.Context})
}

func (c *Conn) disposeContext(ctx context.Context) Message {
	for _, page := range c.Pages(ctx) {
		c.keep(ctx, page.ID)
	}
	c.browser.mu.Lock()
	defer c.browser.mu.Unlock()
	c.browser.contextOpen = false
	return Success(Fields{})
}

type targetList struct {
	Infos []json.RawMessage `json:"targetInfos"`
}

func (c *Conn) visibleTargets(ctx context.Context, call Message) Message {
	result, err := c.Ask(ctx, call.Session, call.Method, Decode[Fields](call.Params))
	if err != nil {
		return Failure(err.Error())
	}
	list := Decode[targetList](result)
	list.Infos = slices.DeleteFunc(list.Infos, func(info json.RawMessage) bool { return !c.browser.shows(Decode[TargetInfo](info)) })
	return Success(list)
}

// Pages returns the pages that the program can see.
func (c *Conn) Pages(ctx context.Context) []TargetInfo {
	result, _ := c.Ask(ctx, "", "Target.getTargets", Fields{}) // a closed browser has none
	return slices.DeleteFunc(Decode[struct{ TargetInfos []TargetInfo }](result).TargetInfos, func(info TargetInfo) bool {
		return info.Type != "page" || !c.browser.shows(info)
	})
}

// takeFirstPage reports whether a call for a new blank page can have the run's
// first tab, because the client has passed that over.
func (c *Conn) takeFirstPage(params json.RawMessage) bool {
	b := c.browser
	url := Decode[struct{ URL string }](params).URL
	unused := !slices.ContainsFunc(c.attachedTo(b.host.FirstPage), func(id string) bool { return c.Session(id).used })
	b.mu.Lock()
	defer b.mu.Unlock()
	take := b.contextOpen && unused && !b.firstPageTaken && !b.kept[b.host.FirstPage] && (url == "" || url == "about:blank")
	b.firstPageTaken = true
	return take
}

func (c *Conn) attachFirstPage(ctx context.Context) Message {
	page := c.browser.host.FirstPage
	// Playwright may still be letting go of the page, and would take a late detachment for the new page's end.
	for _, id := range c.attachedTo(page) {
		c.detach(ctx, c.Session(id).parent, id)
	}
	if _, err := c.Ask(ctx, "", "Target.attachToTarget", Fields{"targetId": page, "flatten": true}); err != nil {
		return Failure(err.Error())
	}
	return Success(Fields{"targetId": page})
}

func (c *Conn) detach(ctx context.Context, parent, session string) {
	_, _ = c.Ask(ctx, parent, "Target.detachFromTarget", Fields{"sessionId": session}) // the client may have detached first
}

// Closes returns the target that a call closes, or "".
func (c *Conn) Closes(call Message) string {
	if call.Method == "Page.close" {
		return c.Session(call.Session).Page
	}
	return Decode[targetEvent](call.Params).Target
}

// keepIfLast only pretends to close a page unless another one shows something.
func (c *Conn) keepIfLast(ctx context.Context, page string) bool {
	pages := c.Pages(ctx)
	isPage := slices.ContainsFunc(pages, func(info TargetInfo) bool { return info.ID == page })
	if !isPage || slices.ContainsFunc(pages, func(info TargetInfo) bool { return info.ID != page && info.URL != "about:blank" }) {
		return false
	}
	c.keep(ctx, page)
	return true
}

// keep shows the client what it would see if the page closed.
func (c *Conn) keep(ctx context.Context, page string) {
	c.browser.mu.Lock()
	c.browser.kept[page] = true
	c.browser.mu.Unlock()
	for _, id := range c.attachedTo(page) {
		// Puppeteer reaches a page through its tab, and waits for the end of that.
		for parent := c.Session(id).parent; ; id, parent = parent, c.Session(parent).parent {
			c.detach(ctx, parent, id)
			if c.Session(parent).Type != "tab" {
				break
			}
		}
	}
	var discovering bool
	c.locked(func() { discovering, c.shown[page] = c.discovering, false })
	if discovering {
		c.toClient(Message{Method: "Target.targetDestroyed", Params: Encode(Fields{"targetId": page})})
	}
}
