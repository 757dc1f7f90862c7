// Package inspect asks questions of a recorded page, which it rebuilds from the
// tape in a browser of its own. It reaches no server and changes nothing in the run.
package inspect

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

//go:embed dom.js
var domScript string

// Run is a stored or live run to inspect.
type Run struct {
	View *recorder.View
	// Config has the settings of a fork, without its Screen, Recorder, Past and place.
	Config    session.Config
	NewScreen func() (session.Screen, error)
}

// Place is just before Step or, if that is 0, the end of Branch.
type Place struct {
	Step   session.StepID
	Branch session.BranchID
}

// Value is what an expression gave, with secrets masked.
type Value struct {
	// Step is the step after which it was taken; 0 is the start.
	Step session.StepID `json:"step"`
	// JSON is null if the expression threw, and Thrown then says what.
	JSON   json.RawMessage `json:"value"`
	Thrown string          `json:"error,omitempty"`
}

// String returns the value on one line.
func (v Value) String() string {
	if v.Thrown != "" {
		return "threw " + v.Thrown
	}
	return string(v.JSON)
}

// scriptable is a rebuilt page that runs JavaScript.
type scriptable interface {
	Evaluate(ctx context.Context, expression string) (json string, err error)
	OpenDevTools(ctx context.Context) error
	AwaitClose(ctx context.Context)
}

// Page is a rebuilt page, whose clock stands still. Close it.
type Page struct {
	Comparison session.Comparison
	screen     session.Screen
	rebuilt    scriptable
	mask       *session.Mask
}

var errNoScripts = errors.New("this run's screen runs no JavaScript, so there is nothing to inspect; `tabstep show --step N` has what was recorded")

// Open rebuilds the page at a place.
func (r Run) Open(ctx context.Context, at Place) (*Page, error) { return r.open(ctx, at, nil) }

// Watch goes through a branch once. It reports the expression's value at the
// start, and after each step that changed it.
func (r Run) Watch(ctx context.Context, branch session.BranchID, expression string, report func(Value) error) (session.Comparison, error) {
	var last string
	page, err := r.open(ctx, Place{Branch: branch}, func(step session.StepID, page *Page) error {
		value, err := page.Evaluate(ctx, expression)
		if err != nil || value.String() == last {
			return err
		}
		value.Step, last = step, value.String()
		return report(value)
	})
	if err != nil {
		return session.Comparison{}, err
	}
	return page.Comparison, page.Close()
}

func (r Run) open(ctx context.Context, at Place, afterStep func(session.StepID, *Page) error) (_ *Page, err error) {
	sealed, err := r.View.Unseal(ctx, 0)
	if err = errors.Join(err, sealed.Locked); err != nil {
		return nil, err
	}
	stored, _ := r.View.Snapshot()
	config := r.Config
	config.Recorder, config.Past = readOnly{r.View, sealed}, &session.Past{Recording: stored.Recording, Secrets: sealed.Secrets}
	if config.ForkAt, config.ForkAfter = at.Step, 0; at.Step == 0 {
		config.ForkAfter = max(stored.OnBranch(at.Branch).Branch, 1)
	}
	if config.Screen, err = r.NewScreen(); err != nil {
		return nil, err
	}
	page := &Page{screen: config.Screen, mask: session.NewMask(slices.Concat(sealed.Secrets, config.Secrets))}
	defer func() {
		if err != nil {
			err = errors.Join(err, page.Close())
		}
	}()
	var visit func(session.StepID, session.Rebuild) error
	if afterStep != nil {
		visit = func(step session.StepID, rebuilt session.Rebuild) error {
			if err := page.use(rebuilt); err != nil {
				return err
			}
			return afterStep(step, page)
		}
	}
	rebuilt, comparison, err := session.Inspect(ctx, config, visit)
	if err != nil {
		return nil, err
	}
	page.Comparison = comparison
	return page, page.use(rebuilt)
}

func (p *Page) use(rebuilt session.Rebuild) error {
	var ok bool
	if p.rebuilt, ok = rebuilt.(scriptable); !ok {
		return errNoScripts
	}
	return nil
}

// Evaluate runs an expression in the active tab. What it throws is no error, but part of the value.
func (p *Page) Evaluate(ctx context.Context, expression string) (Value, error) {
	text, err := p.rebuilt.Evaluate(ctx, expression)
	if thrown, threw := errors.AsType[session.Miss](err); threw {
		return Value{JSON: json.RawMessage("null"), Thrown: p.mask.Text(string(thrown))}, nil
	} else if err != nil {
		return Value{}, err
	}
	masked := plainjson.MapStrings([]byte(text), p.mask.Text)
	// A PIN may stand in the value as a number, and a page may have replaced JSON.stringify.
	if whole := p.mask.Text(string(masked)); whole != string(masked) || !json.Valid(masked) {
		masked = []byte(plainjson.Text(whole))
	}
	return Value{JSON: masked}, nil
}

// HTML returns the active tab's DOM as markup.
func (p *Page) HTML(ctx context.Context) (markup string, err error) {
	value, err := p.Evaluate(ctx, domScript)
	if err == nil && value.Thrown != "" {
		err = errors.New("the DOM cannot be read: " + value.Thrown)
	}
	if err != nil {
		return "", err
	}
	err = json.Unmarshal(value.JSON, &markup)
	return markup, err
}

// OpenDevTools opens DevTools beside the page, in a browser that has a window.
func (p *Page) OpenDevTools(ctx context.Context) error { return p.rebuilt.OpenDevTools(ctx) }

// AwaitClose returns once the user has closed the page's window, or ctx has ended.
func (p *Page) AwaitClose(ctx context.Context) { p.rebuilt.AwaitClose(ctx) }

// Close ends the browser.
func (p *Page) Close() error { return p.screen.Close() }

// Fidelity says in a sentence how far a rebuilt page can be believed.
func Fidelity(comparison session.Comparison) string {
	switch comparison.Fidelity {
	case session.FidelityExact:
		return "the rebuilt page is exact"
	case session.FidelityClose:
		return "the rebuilt page is close to its recording, but not exact"
	}
	return "the rebuilt page diverged from its recording, so its values may not be those of the run"
}
