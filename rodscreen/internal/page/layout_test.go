package page

import (
	"slices"
	"testing"
)

// The reports are those that Chromium 156 gave for a real split view.
func TestAPaneBesideTheActiveTabIsASplitView(t *testing.T) {
	got := arrange([]*tabReport{
		{Placement: Placement{Tab: "t1", Window: 1, Index: 0}, pane: true},
		{Placement: Placement{Tab: "t2", Window: 1, Index: 1, Visible: true, Focused: true}, pane: true},
		{Placement: Placement{Tab: "t3", Window: 1, Index: 2}},
		{Placement: Placement{Tab: "t4", Window: 2, Index: 0, Visible: true}, active: true},
	})
	want := []Placement{
		{Tab: "t1", Window: 1, Index: 0, Split: "t2", Visible: true},
		{Tab: "t2", Window: 1, Index: 1, Split: "t2", Visible: true, Focused: true},
		{Tab: "t3", Window: 1, Index: 2},
		{Tab: "t4", Window: 2, Index: 0, Visible: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
