package rodscreen

import "context"

type pagesState struct{}

func (w *world) showPointer(context.Context, *tab, float64, float64) {}

func (a *act) delegate(context.Context) (text string, handled bool, err error) { return "", false, nil }
