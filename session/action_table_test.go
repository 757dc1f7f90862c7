package session

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/actions.md")

// sectionTable returns the rows of a section. Kinds with the same fields and notes share one.
func sectionTable(section string) string {
	var details []string
	kinds := map[string][]string{}
	for _, spec := range actionTable {
		if detail := spec.fields + " | " + spec.notes; spec.section == section {
			if kinds[detail] == nil {
				details = append(details, detail)
			}
			kinds[detail] = append(kinds[detail], "`"+string(spec.kind)+"`")
		}
	}
	table := "| `action` | Fields | Notes |\n|---|---|---|\n"
	for _, detail := range details {
		table += strings.ReplaceAll(fmt.Sprintf("| %s | %s |\n", strings.Join(kinds[detail], ", "), detail), "  ", " ")
	}
	return table
}

func TestGeneratedActionTables(t *testing.T) {
	const path = "../docs/actions.md"
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := string(stored)
	for _, spec := range actionTable {
		// The first table under the section's heading.
		found := regexp.MustCompile(`(?m)^### ` + regexp.QuoteMeta(spec.section) + `\n(?:[^|#\n].*\n|\n)*((?:\|.*\n)+)`).FindStringSubmatchIndex(page)
		if found == nil {
			t.Fatalf("%s has no table under the heading %q, for %s", path, spec.section, spec.kind)
		}
		page = page[:found[2]] + sectionTable(spec.section) + page[found[3]:]
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != string(stored) {
		t.Errorf("%s differs from the table of actions; edit action_table.go and run `make generate`", path)
	}
}

func TestEveryKindHasOneRowAndEveryNameOneKind(t *testing.T) {
	source, err := os.ReadFile("action_table.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []Kind
	for _, match := range regexp.MustCompile(`Kind = "(\w+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, Kind(match[1]))
	}
	if slices.Sort(declared); !slices.Equal(declared, slices.Sorted(slices.Values(Kinds()))) {
		t.Errorf("the constants are %v, and the rows %v", declared, Kinds())
	}
	for _, spec := range actionTable {
		for _, name := range append([]string{string(spec.kind)}, spec.aliases...) {
			if got := kindNamed(name); got != spec.kind {
				t.Errorf("%q is read as %s, not %s", name, got, spec.kind)
			}
		}
	}
}
