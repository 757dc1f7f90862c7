package session

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// closeShare is the most of a picture that may differ, with equal text, for close.
	closeShare     = 0.02
	maxDifferences = 20
	// formValues is the one aspect of Frame.State that must match. The others,
	// such as storage, often hold a time.
	formValues = "form values"
)

var (
	// incidental matches what a tree says apart from the page itself: refs, the
	// mark of a text that was seen to tick, and the count of controls out of view.
	incidental = regexp.MustCompile(`(?m) ?\[E\d+\]| ticking$|^\[\d+ more are out of view.*`)
	// clockReading matches times of day, epoch times, durations and ages.
	clockReading = regexp.MustCompile(`\d{1,2}:\d{2}(?::\d{2})?(?:\.\d+)?|\b1\d{9}(?:\d{3})?\b|\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|minutes? ago)\b|\d+ ?(?:秒|分钟前)`)
)

// finding is how one rebuilt frame differs from its recording.
type finding struct {
	fidelity    Fidelity
	checked     []string
	differences []string
	// clock and pixels say that clock readings or pixels differ. unexplained is set
	// for any difference that neither a clock nor a moving part accounts for.
	clock, pixels, unexplained bool
}

func (f Fidelity) rank() int {
	return slices.Index([]Fidelity{"", FidelityExact, FidelityClose, FidelityDiverged}, f)
}

func (f *finding) add(fidelity Fidelity, difference string) {
	f.differences = append(f.differences, difference)
	if fidelity.rank() > f.fidelity.rank() {
		f.fidelity = fidelity
	}
}

// compareCheaply compares what a [StagedRebuild.Glance] shows.
func compareCheaply(recorded, rebuilt *Frame) finding {
	found := finding{fidelity: FidelityExact}
	found.compareText("URL", recorded.URL, rebuilt.URL)
	found.compareText("dialog", recorded.Dialog.describe(), rebuilt.Dialog.describe())
	found.compareText("text", recorded.VisibleText(), rebuilt.VisibleText())
	found.compareState(formValues, recorded, rebuilt)
	return found
}

// compareFrames compares everything. moving are the regions of the rebuilt page that never rest.
func compareFrames(recorded, rebuilt *Frame, moving []Box) finding {
	found := compareCheaply(recorded, rebuilt)
	found.compareText("tabs", describeTabs(recorded.Tabs), describeTabs(rebuilt.Tabs))
	found.compareTrees(recorded, rebuilt)
	if rebuilt.Problem != "" {
		found.addUnexplained(FidelityDiverged, "the page cannot be read: "+rebuilt.Problem)
	}
	for _, aspect := range slices.Sorted(maps.Keys(recorded.State)) {
		if aspect != formValues {
			found.compareState(aspect, recorded, rebuilt)
		}
	}
	found.comparePixels(recorded.Picture, rebuilt.Picture, moving)
	return found
}

func (f *finding) addUnexplained(fidelity Fidelity, difference string) {
	f.add(fidelity, difference)
	f.unexplained = true
}

func (f *finding) compareState(aspect string, recorded, rebuilt *Frame) {
	was, known := recorded.State[aspect]
	is, read := rebuilt.State[aspect]
	switch {
	case !known:
		return
	case !read:
		f.addUnexplained(FidelityClose, aspect+" could not be checked")
		return
	case is == was:
	case aspect == formValues:
		f.addUnexplained(FidelityDiverged, "a difference in "+aspect)
	default:
		f.addUnexplained(FidelityClose, "a difference in "+aspect)
	}
	f.checked = append(f.checked, aspect)
}

func (f *finding) comparePixels(recorded, rebuilt *Picture, moving []Box) {
	if recorded == nil || rebuilt == nil {
		f.add(FidelityClose, "pixels could not be checked")
		return
	}
	f.checked = append(f.checked, "pixels")
	share := Changed(recorded, rebuilt)
	if f.pixels = share > 0; !f.pixels {
		return
	}
	difference := strings.ToLower(percent(share)) + " of the pixels differ"
	switch still := changedOutside(recorded, rebuilt, moving); {
	case still == 0:
		f.add(FidelityClose, difference+", all in parts that keep moving")
	case still > closeShare:
		f.addUnexplained(FidelityDiverged, difference)
	case f.clock:
		f.add(FidelityClose, difference)
	default:
		f.addUnexplained(FidelityClose, difference)
	}
}

// compareTrees falls back on the controls in view if the trees were written by
// different rules, as when an earlier release made the recording.
func (f *finding) compareTrees(recorded, rebuilt *Frame) {
	const aspect = "element tree"
	if recorded.TreeFormat == rebuilt.TreeFormat {
		f.compareText(aspect, incidental.ReplaceAllString(recorded.Tree, ""), incidental.ReplaceAllString(rebuilt.Tree, ""))
		return
	}
	// Those rules decide what is clickable, and later ones find more fields.
	known, is := declaredControls(recorded), declaredControls(rebuilt)
	is = slices.DeleteFunc(is, func(line string) bool {
		field := strings.HasPrefix(line, "textbox ") || strings.HasPrefix(line, "combobox ")
		return field && !slices.Contains(known, line)
	})
	f.compareText(aspect, strings.Join(known, "\n"), strings.Join(is, "\n"))
}

// declaredControls lists the role and name, without invisible marks, of each control that has a role of its own.
func declaredControls(frame *Frame) (lines []string) {
	for _, element := range frame.Elements {
		if element.Role != "clickable" {
			visible := strings.FieldsFunc(element.Name, func(r rune) bool { return unicode.Is(unicode.Cf, r) })
			lines = append(lines, element.Role+" "+strings.Join(visible, ""))
		}
	}
	return lines
}

// compareText finds texts close if only clock readings set them apart.
func (f *finding) compareText(aspect, recorded, rebuilt string) {
	f.checked = append(f.checked, aspect)
	if recorded == rebuilt {
		return
	}
	fidelity := FidelityDiverged
	if aspect != "URL" && equalButForClocks(recorded, rebuilt) {
		fidelity, aspect, f.clock = FidelityClose, "a clock in the "+aspect, true
	} else {
		f.unexplained = true
	}
	was, is := strings.Split(recorded, "\n"), strings.Split(rebuilt, "\n")
	// A difference that matters is named before a clock.
	for len(was) > 0 && len(is) > 0 && (was[0] == is[0] || fidelity == FidelityDiverged && aspect != "URL" && equalButForClocks(was[0], is[0])) {
		was, is = was[1:], is[1:]
	}
	first := func(lines []string) string { return quote(shorten(strings.TrimSpace(append(lines, "")[0]))) }
	f.add(fidelity, fmt.Sprintf("%s was %s and is %s", aspect, first(was), first(is)))
}

func equalButForClocks(a, b string) bool {
	return clockReading.ReplaceAllString(a, "0") == clockReading.ReplaceAllString(b, "0")
}

func describeTabs(tabs []Tab) string {
	lines := make([]string, len(tabs))
	for i, tab := range tabs {
		lines[i] = tab.URL
	}
	return strings.Join(lines, "\n")
}

func (c Comparison) summary() string {
	switch c.Fidelity {
	case FidelityExact:
		return "rewound exactly"
	case FidelityClose:
		return "rewound closely: " + c.Differences[0]
	}
	return "the rebuilt page diverged at " + c.Differences[0]
}
