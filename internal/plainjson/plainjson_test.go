package plainjson

import "testing"

func TestMarkupStaysAsItIs(t *testing.T) {
	value := map[string]string{"text": "<b>&</b>"}
	if got := Text(value); got != `{"text":"<b>&</b>"}` {
		t.Errorf("Text gives %s", got)
	}
	if got := Indented(value); got != "{\n  \"text\": \"<b>&</b>\"\n}" {
		t.Errorf("Indented gives %s", got)
	}
	if _, err := Marshal(func() {}); err == nil {
		t.Error("a function was encoded")
	}
}
