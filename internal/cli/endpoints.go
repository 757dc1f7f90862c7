package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/control"
)

// liveEndpoint finds the live run that ref names, or the only one if ref is
// empty. An id or a prefix needs no database, so a stop works whatever its state.
func (d *dataFolder) liveEndpoint(ctx context.Context, ref string) (control.Endpoint, error) {
	live, err := d.liveEndpoints(ctx)
	if err != nil {
		return control.Endpoint{}, err
	}
	matches := withPrefix(live, ref)
	if len(matches) == 0 && ref != "" {
		_, id, err := d.resolve(ctx, ref)
		if err != nil {
			return control.Endpoint{}, err
		}
		if matches = withPrefix(live, id); len(matches) == 0 {
			return control.Endpoint{}, fmt.Errorf("run %s is not live; view it with `tabstep replay %[1]s`", id)
		}
	}
	switch len(matches) {
	case 0:
		return control.Endpoint{}, fmt.Errorf("no run is live in %s; start one with `tabstep run`, or set TABSTEP_HOME to the folder that it uses", d.home())
	case 1:
		return matches[0], nil
	}
	var ids []string
	for _, match := range matches {
		ids = append(ids, match.RunID)
	}
	return control.Endpoint{}, usagef("%d runs are live; name one (with ctl, as --run RUN): %s", len(ids), either(ids))
}

func withPrefix(live []control.Endpoint, prefix string) []control.Endpoint {
	return slices.DeleteFunc(slices.Clone(live), func(e control.Endpoint) bool { return !strings.HasPrefix(e.RunID, prefix) })
}

func (d *dataFolder) liveEndpoints(ctx context.Context) ([]control.Endpoint, error) {
	live, err := control.Find(ctx, d.home())
	return live, explainFolder(err)
}
