package recorder

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/internal/search"
	"github.com/tabstep/tabstep/session"
	"github.com/tabstep/tabstep/store"
)

// Match is a place in a run that holds the text of a search.
type Match struct {
	Run  string `json:"run"`
	Task string `json:"task"`
	// Step is 0 for the run's own texts and its opening page.
	Step   session.StepID   `json:"step"`
	Branch session.BranchID `json:"branch,omitempty"`
	// Field is task, summary, action, reason, result, note, instruction or page.
	Field string `json:"field"`
	// Text is the match with some words around it.
	Text string `json:"text"`
}

// Search finds text on all branches of all runs, whatever its letter case. It
// calls visit with the matches of one run at a time, newest run first, until
// visit returns false. A step matches once at most. Page text matches at the
// step that brought it into view.
func (l *Library) Search(ctx context.Context, text string, visit func([]Match) bool) error {
	query, err := search.NewQuery(text)
	if err != nil {
		return err
	}
	unindexed, err := l.db.Unindexed(ctx)
	if err != nil {
		return err
	}
	for _, id := range unindexed {
		if err := l.index(ctx, id); err != nil && !errors.Is(err, ErrNoRun) {
			return err
		}
	}
	return l.db.Search(ctx, query.Like(), func(run schema.Candidate) bool {
		matches := matchesIn(run, query)
		return len(matches) == 0 || visit(matches)
	})
}

func matchesIn(run schema.Candidate, query search.Query) (matches []Match) {
	matched := map[session.StepID]bool{}
	try := func(step session.StepID, branch session.BranchID, field, text string) {
		if matched[step] {
			return
		}
		if excerpt, found := query.Find(text); found {
			matched[step] = true
			matches = append(matches, Match{run.ID, run.Task, step, branch, field, excerpt})
		}
	}
	try(0, 0, "task", run.Task)
	try(0, 0, "summary", run.Summary)
	for _, step := range run.Steps {
		for _, field := range search.StepFields(step) {
			try(step.ID, step.Branch, field.Name, field.Text)
		}
	}
	for _, note := range run.Notes {
		try(note.Step, note.Branch, "note", note.Text)
	}
	for _, page := range run.Pages {
		try(page.Step, page.Branch, "page", page.Text)
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Compare(a.Step, b.Step) })
	return matches
}

// index stores the searchable text of a run that format 1 recorded.
func (l *Library) index(ctx context.Context, id string) error {
	outline, err := l.db.Outline(ctx, id, schema.Outline{})
	if err != nil {
		return err
	}
	var indexer search.Indexer
	reader, texts := l.reader(id), map[session.FrameID]string{}
	for frame := session.FrameID(1); frame <= outline.LastFrame; frame++ {
		page, err := reader.pageOf(ctx, frame)
		switch {
		case err == nil:
			texts[frame] = indexer.NewText(page)
		case errors.Is(err, store.ErrDamaged):
			texts[frame] = "" // one damaged frame must not end every search
		case !errors.Is(err, schema.ErrNoRow):
			return err
		}
	}
	return l.db.Index(ctx, id, outline.Revision, texts)
}

// pageOf loads a frame without its picture.
func (r *reader) pageOf(ctx context.Context, id session.FrameID) (*session.Frame, error) {
	return steadily(func() (*session.Frame, error) {
		row, err := r.db.Frame(ctx, r.run, id)
		if err != nil {
			return nil, err
		}
		return r.page(ctx, row)
	})
}
