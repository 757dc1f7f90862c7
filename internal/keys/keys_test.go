package keys

import (
	"slices"
	"strings"
	"testing"
)

func spell(chords []Chord) string {
	var presses []string
	for _, chord := range chords {
		var names []string
		for _, key := range chord {
			names = append(names, key.Name)
		}
		presses = append(presses, strings.Join(names, "&"))
	}
	return strings.Join(presses, ",")
}

func TestParseReadsWhatModelsWrite(t *testing.T) {
	for text, want := range map[string]string{
		"Return": "Enter", "KP_Enter": "Enter", "\n": "Enter", "esc": "Escape", "BackSpace": "Backspace", " ": " ", "space": " ",
		"Page_Down": "PageDown", "Page Down": "PageDown", "Up": "ArrowUp", "arrow-left": "ArrowLeft", "f5": "F5", "f": "f",
		"ctrl+A": "Control&a", "Control_L+c": "Control&c", "cmd+a": "Control&a", "super+l": "Meta&l", "Ctrl + Shift + t": "Control&Shift&T",
		"shift+1": "Shift&!", "ctrl++": "Control&+", "+": "+", "-": "-", "ctrl+minus": "Control&-", "KeyQ": "q", "中": "中",
		"Tab Tab  Enter": "Tab,Tab,Enter", "Down Down": "ArrowDown,ArrowDown", "shift": "Shift",
	} {
		if chords, err := Parse(text, false); err != nil || spell(chords) != want {
			t.Errorf("%q gave %q (%v), want %q", text, spell(chords), err, want)
		}
	}
}

func TestParseRefusesUnknownKeys(t *testing.T) {
	for _, text := range []string{"", "  ", "Entr", "ctrl+", "ctrl+foo", "F99", "hello world", "12", "++"} {
		if chords, err := Parse(text, false); err == nil || !strings.Contains(err.Error(), "unknown key") {
			t.Errorf("%q gave %q (%v)", text, spell(chords), err)
		}
	}
}

func TestEveryPrintableCharacterHasAKey(t *testing.T) {
	for character := ' '; character <= '~'; character++ {
		if key := ForCharacter(character); key.Code == "" || key.Virtual == 0 || key.Text != string(character) {
			t.Errorf("%q is %+v", character, key)
		}
	}
	if key := ForCharacter('?'); key.Code != "Slash" || !key.Shifted {
		t.Errorf("? is %+v", key)
	}
}

func TestShortcutsOnAMac(t *testing.T) {
	chords, err := Parse("cmd+shift+z", true)
	if err != nil || spell(chords) != "Meta&Shift&Z" {
		t.Fatalf("got %q (%v)", spell(chords), err)
	}
	if got := MacCommands(chords[0][2], Meta|Shift); !slices.Equal(got, []string{"redo"}) {
		t.Errorf("got %v", got)
	}
}
