package training

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

func export(t *testing.T, sample session.Change) (records []record) {
	t.Helper()
	run := runtest.Load(sample)
	var out bytes.Buffer
	if err := Write(t.Context(), &out, &run.Recording, run.Line(run.Branch), run, func(warning string) { t.Error(warning) }); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		var next record
		if err := json.Unmarshal(line, &next); err != nil {
			t.Fatal(err)
		}
		records = append(records, next)
	}
	return records
}

// outline returns a record's kind, its step and what each of its replies does.
func outline(t *testing.T, r record) string {
	words := fmt.Sprint(r.Metadata.Kind, " ", r.Metadata.Step)
	for _, reply := range slices.Concat(r.Messages, r.Chosen, r.Rejected) {
		if reply.Role == "assistant" {
			action, err := session.ParseAction([]byte(reply.Content[0].Text))
			if err != nil {
				t.Fatal(err)
			}
			words += fmt.Sprintf(" %s(%s,%s)", action.Kind, action.Target, action.Value)
		}
	}
	return words
}

func checkOutline(t *testing.T, records []record, want ...string) {
	t.Helper()
	var got []string
	for _, r := range records {
		got = append(got, outline(t, r))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestAnExampleForEachGoodStepAndAPairForEachCorrection(t *testing.T) {
	sample := runtest.Sample("run1")
	sample.Steps[5].Action.Target, sample.Steps[1].Result = "E5", "Vetoed: no extras"
	records := export(t, sample)
	checkOutline(t, records,
		"step 1 type(E0,Ada)", "step 3 type(E1,London)", "step 4 type(E2,1)", "step 7 click(E0,)", "step 8 done(,Order 1042 placed)",
		"veto 2 type(E1,London) click(E0,)", "edit 4 type(E2,1) type(E2,10)", "rewind 6 click(E0,) click(E5,)")

	user := records[1].Messages[1]
	for _, want := range []string{"Order a kettle for 张三", "ship to London", "no extras", `textbox "Field 1" [E1]`} {
		if user.Role != "user" || !strings.Contains(user.Content[0].Text, want) {
			t.Errorf("%q is not in %s", want, user.Content[0].Text)
		}
	}
	encoded, _ := strings.CutPrefix(user.Content[1].ImageURL.URL, "data:image/png;base64,")
	if size, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))); err != nil || size.Width != 320 {
		t.Errorf("the image: %v, %v", size, err)
	}
	if veto := records[5]; strings.Contains(veto.Prompt[1].Content[0].Text, "no extras") || veto.Metadata.Note != "no extras" {
		t.Error("a pair's prompt gives its verdict away, or the note is lost")
	}
}

func TestARewindPairsTheFirstActionsThatDiffer(t *testing.T) {
	sample := runtest.Sample("run1")
	sample.Branches[1].ForkStep = 4
	again := *sample.Steps[3]
	again.ID, again.Parent, again.Branch, again.Proposed = 7, 3, 2, nil
	sample.Steps[6] = &again
	checkOutline(t, export(t, sample)[6:], "rewind 6 done(,Order 1042 placed) click(E0,)")
}

func TestOnlyTheOperatorsCorrectionsThatLedSomewhereArePairs(t *testing.T) {
	sample := runtest.Sample("run1")
	sample.Steps[1].Status, sample.Steps[1].DecidedBy = session.Blocked, session.ByPolicy
	sample.Steps[3].Status = session.Failed
	sample.Steps[6].Status, sample.Steps[7].Status = session.Vetoed, session.Withdrawn
	checkOutline(t, export(t, sample), "step 1 type(E0,Ada)", "step 3 type(E1,London)")
}
