package input

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
)

// dropDown chooses options of a select element.
type dropDown struct {
	*step
	sender    *sender
	delegator *delegator
}

// selectOptions takes a label or a value; for a multiple choice, several with commas between.
func (d *dropDown) selectOptions(ctx context.Context) (string, error) {
	wanted := []string{d.Value}
	if d.node.Has("multiple") && dom.FindOption(d.node, d.Value) == nil {
		wanted = strings.Split(d.Value, ",")
	}
	var options []*dom.Node
	for _, want := range wanted {
		option := dom.FindOption(d.node, strings.TrimSpace(want))
		if option == nil {
			return "", page.Missf("%s has no option %s; it has %s", d.node, page.Quote(want), dom.ListOptions(d.node, 60))
		}
		options = append(options, option)
	}
	return d.choose(ctx, d.node, options)
}

// choose sets a select element by script: the browser draws its list outside
// the page, where no mouse event reaches.
func (d *dropDown) choose(ctx context.Context, list *dom.Node, options []*dom.Node) (string, error) {
	var (
		indices []int
		labels  []string
	)
	for _, option := range options {
		if option.Disabled() {
			return "", page.Missf("%s is disabled", option)
		}
		indices, labels = append(indices, slices.Index(dom.OptionsOf(list), option)), append(labels, page.Quote(option.Name()))
	}
	handled, err := d.delegator.delegateChoice(ctx, list, options)
	if !handled {
		_, err = d.sender.runOn(ctx, list, "choose", indices)
	}
	return fmt.Sprintf("Selected %s in %s.", strings.Join(labels, ", "), list), err
}
