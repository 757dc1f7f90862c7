package recorder

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/runtest"
	"github.com/tabstep/tabstep/session"
)

// fill gives every field within value that JSON shows a value of its own.
func fill(value reflect.Value, count *int) {
	*count++
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), count)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), count)
	case reflect.Map:
		value.Set(reflect.ValueOf(map[string]string{"key": "value"}))
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[time.Time]() {
			value.Set(reflect.ValueOf(runtest.At(*count)))
			return
		}
		for field, inner := range value.Fields() {
			if field.Tag.Get("json") != "-" {
				fill(inner, count)
			}
		}
	case reflect.String:
		value.SetString(fmt.Sprintf("'text\x00 %d 文\"", *count))
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.Set(reflect.ValueOf(*count).Convert(value.Type()))
	}
}

// A field that is added to a record needs a column, and this test fails until it has one.
func TestEveryFieldIsStored(t *testing.T) {
	var want session.Change
	fill(reflect.ValueOf(&want).Elem(), new(0))
	want.Run.ID, want.Run.Status, want.Secrets = "run1", session.RunDone, nil
	want.Steps[0].ID, want.Steps[0].Parent, want.Steps[0].Status = 1, 0, session.OK
	want.Events[0].Step, want.Events[0].Branch, want.Tape[0].Step, want.Tape[0].Branch = 1, 1, 1, 1
	want.RevisedBranches = nil // they go into the same table as the new ones
	library := openLibrary(t, t.TempDir())
	record(t, library, want)

	got := runtest.Gather(t, openView(t, library, "run1").Changes(t.Context(), ChangesOptions{Tape: true}))
	runtest.Same(t, "the run", got, want)
}
