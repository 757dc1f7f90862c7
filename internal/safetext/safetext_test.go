package safetext

import "testing"

func TestControlsBecomeVisible(t *testing.T) {
	for text, want := range map[string]string{
		"张三 👩‍👩‍👧":         "张三 👩‍👩‍👧",
		"\x1b]0;title\x07": "␛]0;title␇",
		"a\r\nb\rc\td":     "a↵b␍c d",
		"\u009b2J\x7f":     "<U+009B>2J<U+007F>",
		"pay\u202egnp":     "pay<U+202E>gnp",
		"raw\x9bbyte":      "raw\ufffdbyte",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBlockKeepsLineBreaks(t *testing.T) {
	if got, want := Block("a\r\nb\x1b\n"), "a\nb␛\n"; got != want {
		t.Errorf("Block = %q, want %q", got, want)
	}
}
