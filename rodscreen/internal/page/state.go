package page

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/dom"
)

// pageState is what a page's scripts can say of it, and a snapshot cannot.
type pageState struct {
	// digests are of what pixels do not show; see [session.Frame.State].
	digests map[string]string
	// ticking are the areas that change by themselves.
	ticking []dom.Rect
	isPDF   bool
}

// stateOf asks the documents in view. A paused page runs no script for us, so
// its storage and its panes go unread.
func (r *Reader) stateOf(ctx context.Context, page *dom.Page) pageState {
	state := pageState{digests: map[string]string{"form values": digest(page.FormValues())}}
	if r.context.Network.Frozen() {
		return state
	}
	var calls []*chrome.Pending
	for _, realm := range r.RealmsInView(page) {
		realm.Session = realm.WithTimeout(FrameTimeout)
		calls = append(calls, realm.Watch(ctx, "state()"))
	}
	var storage, scroll []string
	for i, call := range calls {
		read, err := ValueOf[struct {
			Storage, Scroll *string
			Ticking         []dom.Rect
			IsPDF           bool
		}](call)
		if err != nil || read.Scroll == nil {
			return state
		}
		if scroll = append(scroll, *read.Scroll); read.Storage != nil {
			storage = append(storage, *read.Storage)
		}
		if i == 0 { // the page's own document
			for _, area := range read.Ticking {
				state.ticking = append(state.ticking, page.Main.FromClient(area))
			}
			state.isPDF = read.IsPDF
		}
	}
	if state.digests["scroll"] = digest(scroll); len(storage) == len(calls) {
		state.digests["storage"] = digest(storage)
	}
	return state
}

// ShowsPDF reports whether the tab's document is a PDF file.
func (t *Tab) ShowsPDF(ctx context.Context) bool {
	isPDF, _ := ValueOf[bool](t.Root.Realm().Watch(ctx, "isPDF()")) // a page that does not answer is read as any other
	return isPDF
}

// RealmsInView returns the page's own realm, then those of the frames that show.
func (r *Reader) RealmsInView(page *dom.Page) []Realm {
	const most = 8
	var realms []Realm
	for _, document := range page.Documents {
		if document.Owner != nil && document.Owner.Visible().Empty() {
			continue
		}
		if realm, scripted := r.RealmOf(document); scripted && len(realms) < most {
			realms = append(realms, realm)
		}
	}
	return realms
}

// cookieDigest leaves out expiry times, which count from when a cookie arrived.
func (r *Reader) cookieDigest(ctx context.Context) string {
	jar, err := proto.StorageGetCookies{BrowserContextID: r.context.ID}.Call(r.context.Browser.Conn.Browser().In(ctx))
	if err != nil {
		return ""
	}
	cookies := make([]string, len(jar.Cookies))
	for i, cookie := range jar.Cookies {
		cookies[i] = cookie.Domain + cookie.Path + " " + cookie.Name + "=" + cookie.Value
	}
	slices.Sort(cookies)
	return digest(cookies)
}

func digest(parts []string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
