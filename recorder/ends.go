package recorder

import (
	"context"

	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

// endSteps is more than the tallest terminal lists.
const endSteps = 150

// ViewEnds is like [Library.View], for a viewer that must start quickly however
// long the run is. Of a finished run it reads at first only the steps at both
// ends of the last branch; the others have just ID, Parent, Branch and Status.
// They are read a quarter of a second later, or by [View.Complete].
func (l *Library) ViewEnds(ctx context.Context, id string) (*View, error) {
	recording, err := l.db.Ends(ctx, id, endSteps)
	if err != nil {
		return nil, err
	}
	outline := schema.Outline{Recording: recording}
	// An imported test's failure, at which a viewer opens, may be anywhere.
	if len(recording.Steps) <= 2*endSteps || unsettled(outline) || recording.Status == session.RunFailed && recording.TapeStatus == session.TapeNone {
		return l.View(ctx, id)
	}
	// With no revision, the next refresh replaces every step.
	return (&View{reader: l.reader(id), library: l, outline: outline}).startFollowing(ctx), nil
}

// Complete reads the steps that [Library.ViewEnds] has left out.
func (v *View) Complete(ctx context.Context) error {
	if v.current().Revision != 0 {
		return nil
	}
	return v.refresh(ctx)
}
