package tui

import (
	"cmp"
	"context"
	"io"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/tui/internal/async"
	"github.com/tabstep/tabstep/tui/internal/picture"
)

// preview is how a run ended.
type preview struct {
	of      previewKey
	steps   []*session.Step // the last few
	subject picture.Subject
	err     error
}

type previewKey struct {
	id     string
	steps  int
	status session.RunStatus
}

func previewKeyOf(run *session.ListedRun) previewKey {
	return previewKey{run.ID, run.Steps, run.Status}
}

func (p *picker) loadPreview() tea.Cmd {
	entry := p.selected()
	if entry == nil || p.catalog.Open == nil || p.previewBusy || previewKeyOf(entry) == p.preview.of {
		return nil
	}
	p.previewBusy = true
	key := previewKeyOf(entry)
	return func() tea.Msg {
		loaded := readPreview(p.ctx, p.catalog, key)
		return async.Result(func() tea.Cmd {
			p.preview, p.previewBusy = loaded, false
			return nil
		})
	}
}

func readPreview(ctx context.Context, catalog Catalog, key previewKey) preview {
	const lastSteps = 12
	run, err := catalog.Open(ctx, key.id)
	if err != nil {
		return preview{of: key, err: err}
	}
	if closer, ok := run.(io.Closer); ok {
		defer func() { _ = closer.Close() }() // it was only read
	}
	snapshot, _ := run.Snapshot()
	path := snapshot.Path(snapshot.Tip(max(snapshot.Branch, 1)))
	result := preview{of: key, steps: slices.Clone(path[max(len(path)-lastSteps, 0):])}
	last := snapshot.Opening
	for _, step := range path {
		last = cmp.Or(step.After, step.Before, last)
	}
	if last != 0 {
		var frame *session.Frame
		if frame, result.err = run.Frame(ctx, last); result.err == nil {
			result.subject = picture.Loaded(last, frame)
		}
	}
	return result
}
