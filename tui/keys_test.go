package tui

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/keys.md")

func TestTheManualListsTheBindings(t *testing.T) {
	const path, begin, end = "../docs/keys.md", "<!-- Generated: go test ./tui -run Manual -update -->\n", "<!-- End of generated tables -->\n"
	var tables strings.Builder
	for _, group := range slices.Concat(viewerKeys().help(), pickerKeys().help(), comparerKeys().help()) {
		fmt.Fprintf(&tables, "\n## %s\n\n| Key | Meaning |\n|---|---|\n", group.name)
		for _, hint := range group.hints {
			fmt.Fprintf(&tables, "| `%s` | %s |\n", strings.ReplaceAll(hint.Key, " ", "` `"), hint.Meaning)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	head, rest, _ := strings.Cut(string(page), begin)
	_, tail, _ := strings.Cut(rest, end)
	want := head + begin + tables.String() + "\n" + end + tail
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/keys.md is out of date; run: go test ./tui -run Manual -update")
	}
}

func keysOf[Model any](keymap keymap[Model]) (keys []string) {
	for _, group := range keymap {
		for _, binding := range group.bindings {
			keys = append(keys, strings.Fields(binding.keys)...)
		}
	}
	return keys
}

func TestNoKeyIsBoundTwice(t *testing.T) {
	for _, keys := range [][]string{keysOf(viewerKeys()), keysOf(pickerKeys()), keysOf(comparerKeys())} {
		for i, key := range keys {
			if slices.Contains(keys[:i], key) {
				t.Errorf("%q is bound twice", key)
			}
		}
	}
}
