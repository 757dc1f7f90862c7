package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/tui/internal/console"
	"github.com/tabstep/tabstep/tui/internal/widget"
)

// binding is one line of a model's table of keys, which feeds dispatch, the
// footer, the help and docs/keys.md.
type binding[Model any] struct {
	// keys are as Bubble Tea names them, separated by spaces; the space bar is "space".
	keys string
	// shown stands for keys where listing them all would be noise.
	shown string
	help  string
	// footer, if not nil, gives the key's word in the footer, or "" for none.
	footer func(Model) string
	// refusal, if not nil, says why the key is disabled, or "" if it is not.
	refusal func(Model) string
	do      func(model Model, key string) tea.Cmd
}

type bindingGroup[Model any] struct {
	name     string
	bindings []binding[Model]
}

type keymap[Model any] []bindingGroup[Model]

func always[Model any](word string) func(Model) string { return func(Model) string { return word } }

func (b binding[Model]) refused(model Model) string {
	if b.refusal == nil {
		return ""
	}
	return b.refusal(model)
}

func (b binding[Model]) label() string {
	if b.shown != "" {
		return b.shown
	}
	return b.keys
}

// press runs the first enabled binding of a key, or says why there is none.
func (k keymap[Model]) press(model Model, w *window, key string) tea.Cmd {
	refusal := ""
	for _, group := range k {
		for _, binding := range group.bindings {
			if !slices.Contains(strings.Fields(binding.keys), key) {
				continue
			}
			if refusal = binding.refused(model); refusal == "" {
				w.message.text = ""
				return binding.do(model, key)
			}
		}
	}
	if refusal == "" {
		return nil
	}
	return w.say(key + ": " + refusal)
}

func (k keymap[Model]) hints(model Model) []widget.Hint {
	var hints []widget.Hint
	for _, group := range k {
		for _, binding := range group.bindings {
			if binding.footer == nil {
				continue
			}
			if word := binding.footer(model); word != "" {
				key, _, _ := strings.Cut(binding.label(), " ")
				hints = append(hints, widget.Hint{Key: key, Meaning: word, Disabled: binding.refused(model) != ""})
			}
		}
	}
	return hints
}

// helpGroup is a group of bindings as the help and the manual list it.
type helpGroup struct {
	name  string
	hints []widget.Hint
}

func (k keymap[Model]) help() []helpGroup {
	groups := make([]helpGroup, len(k))
	for i, group := range k {
		groups[i].name = group.name
		for _, binding := range group.bindings {
			groups[i].hints = append(groups[i].hints, widget.Hint{Key: binding.label(), Meaning: binding.help})
		}
	}
	return groups
}

// drawFooter puts as many hints as fit on the last row. Help and quit always do.
func (w *window) drawFooter(canvas *console.Canvas, hints []widget.Hint) {
	var left, right string
	for _, hint := range hints {
		if hint.Key == "?" || hint.Key == "q" {
			right += " " + w.RenderHint(hint) + " "
		}
	}
	room := canvas.Width - ansi.StringWidth(right)
	for _, hint := range hints {
		if next := left + " " + w.RenderHint(hint) + " "; hint.Key != "?" && hint.Key != "q" && ansi.StringWidth(next) <= room {
			left = next
		}
	}
	canvas.Put(0, canvas.Height-1, canvas.Width, console.Fit(left, room)+right)
}
