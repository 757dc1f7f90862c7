package picture

import "image"

// PairView is a way to look at two frames.
type PairView int

// The views, of which BothFrames comes first.
const (
	BothFrames PairView = iota
	frameDifference
	firstFrame
	secondFrame
	pairViews
)

// Next returns the view after this one.
func (p PairView) Next() PairView { return (p + 1) % pairViews }

// Of returns the spec of two subjects, and its caption from their names.
func (p PairView) Of(first, second Subject, firstName, secondName string) (Spec, string) {
	switch p {
	case frameDifference:
		first.Target, second.Target = image.Rectangle{}, image.Rectangle{}
		return Spec{First: first, Second: second, Mode: Difference}, "difference"
	case firstFrame:
		return Spec{First: first}, firstName
	case secondFrame:
		return Spec{First: second}, secondName
	}
	return Spec{First: first, Second: second, Mode: SideBySide}, firstName + " │ " + secondName
}
