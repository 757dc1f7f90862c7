// Package keys reads key names and chords as people and models write them, and
// describes them as a US keyboard would send them.
package keys

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The modifier bits of DevTools input events.
const (
	Alt = 1 << iota
	Control
	Meta
	Shift
)

// Key is one key, in the terms of a KeyboardEvent.
type Key struct {
	Name, Code string
	Virtual    int
	// Text is what it types, if anything.
	Text string
	// Modifier is its bit, if it is a modifier.
	Modifier int
	// Shifted is set for a character that is typed with Shift.
	Shifted bool
}

// Chord is keys that are pressed in order and released in reverse.
type Chord []Key

var spaceAroundPlus = regexp.MustCompile(`(\w) +\+ *(\S)|(\w)\+ +(\w)`)

// Parse reads presses such as "Enter", "ctrl+a" or "Tab Tab Return". cmd means
// the key for shortcuts, which is Control anywhere but on a Mac.
func Parse(text string, mac bool) ([]Chord, error) {
	if only, isCharacter := single(text); isCharacter && unicode.IsSpace(only) {
		return []Chord{{ForCharacter(only)}}, nil
	}
	if key, known := named(text, mac); known { // "Page Down" is one key
		return []Chord{{key}}, nil
	}
	for spaceAroundPlus.MatchString(text) {
		text = spaceAroundPlus.ReplaceAllString(text, "$1$3+$2$4")
	}
	var chords []Chord
	for _, word := range strings.Fields(text) {
		chord, err := parseChord(word, mac)
		if err != nil {
			return nil, err
		}
		chords = append(chords, chord)
	}
	if len(chords) == 0 {
		return nil, unknown(text)
	}
	return chords, nil
}

func parseChord(word string, mac bool) (Chord, error) {
	names := strings.Split(word, "+")
	if word == "+" || strings.HasSuffix(word, "++") {
		names = append(names[:len(names)-2], "+")
	}
	var chord Chord
	held := 0
	for _, name := range names {
		key, known := named(name, mac)
		if character, isCharacter := single(name); isCharacter {
			key, known = ForCharacter(underModifiers(character, held)), true
		}
		if !known {
			return nil, unknown(name)
		}
		held |= key.Modifier
		chord = append(chord, key)
	}
	return chord, nil
}

// underModifiers reads ctrl+A as ctrl+a, and shift+a as A.
func underModifiers(character rune, held int) rune {
	switch at := strings.IndexRune(unshifted, character); {
	case held&Shift != 0 && at >= 0:
		return rune(shifted[at])
	case held&Shift != 0:
		return unicode.ToUpper(character)
	case held != 0:
		return unicode.ToLower(character)
	}
	return character
}

// ParseModifiers reads keys to hold during a click, such as "ctrl+shift".
func ParseModifiers(text string, mac bool) (Chord, error) {
	var chord Chord
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return r == '+' || r == ',' || r == ' ' }) {
		key, _ := named(name, mac)
		if key.Modifier == 0 {
			return nil, fmt.Errorf("unknown modifier %q; use ctrl, shift, alt or cmd, joined by +", name)
		}
		chord = append(chord, key)
	}
	return chord, nil
}

func unknown(name string) error {
	return fmt.Errorf("unknown key %q; use one character, or Enter, Tab, Escape, Backspace, Delete, Space, "+
		"ArrowUp, ArrowDown, ArrowLeft, ArrowRight, Home, End, PageUp, PageDown or F1 to F12, "+
		"with ctrl+, shift+, alt+ or cmd+ before it if need be. To enter text, use the type action", name)
}

func single(text string) (rune, bool) {
	character, size := utf8.DecodeRuneInString(text)
	return character, text != "" && size == len(text)
}

const (
	unshifted = "0123456789;=,-./`[\\]'"
	shifted   = ")!@#$%^&*(:+<_>?~{|}\""
)

// ForCharacter returns the key that types a character. It has no Code if a US
// keyboard has no such key.
func ForCharacter(character rune) Key {
	text := string(character)
	key := Key{Name: text, Text: text}
	upper := unicode.ToUpper(character)
	at := max(strings.IndexRune(unshifted, character), strings.IndexRune(shifted, character))
	switch {
	case character == '\n' || character == '\r':
		return Key{Name: "Enter", Code: "Enter", Virtual: 13, Text: "\r"}
	case character == '\t':
		return Key{Name: "Tab", Code: "Tab", Virtual: 9}
	case character == ' ':
		key.Code, key.Virtual = "Space", 32
	case character < utf8.RuneSelf && unicode.IsLetter(character):
		key.Code, key.Virtual, key.Shifted = "Key"+string(upper), int(upper), character == upper
	case at >= 10:
		key.Code = strings.Fields("Semicolon Equal Comma Minus Period Slash Backquote BracketLeft Backslash BracketRight Quote")[at-10]
		key.Virtual = []int{186, 187, 188, 189, 190, 191, 192, 219, 220, 221, 222}[at-10]
	case at >= 0:
		key.Code, key.Virtual = "Digit"+strconv.Itoa(at), '0'+at
	}
	key.Shifted = key.Shifted || strings.ContainsRune(shifted, character)
	return key
}

func named(name string, mac bool) (Key, bool) {
	name = strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
	for _, modifier := range []struct {
		aliases string
		key     Key
	}{
		{"shift", Key{Name: "Shift", Code: "ShiftLeft", Virtual: 16, Modifier: Shift}},
		{"ctrl control ctl", Key{Name: "Control", Code: "ControlLeft", Virtual: 17, Modifier: Control}},
		{"alt option opt", Key{Name: "Alt", Code: "AltLeft", Virtual: 18, Modifier: Alt}},
		{"meta super win windows", Key{Name: "Meta", Code: "MetaLeft", Virtual: 91, Modifier: Meta}},
	} {
		for _, side := range []string{"", "l", "r", "left", "right"} {
			if bare, has := strings.CutSuffix(name, side); has && among(modifier.aliases, bare) {
				return modifier.key, true
			}
		}
	}
	if among("cmd command mod controlormeta cmdorctrl", name) {
		if mac {
			return named("meta", mac)
		}
		return named("ctrl", mac)
	}
	if character, known := characterNamed(name); known {
		return ForCharacter(character), true
	}
	return functionKey(name)
}

func among(aliases, name string) bool {
	return name != "" && strings.Contains(" "+aliases+" ", " "+name+" ")
}

func characterNamed(name string) (rune, bool) {
	for _, prefix := range []string{"key", "digit", "numpad", "kp"} { // KeyA, Digit1, KP_1
		if rest, has := strings.CutPrefix(name, prefix); has && len(rest) == 1 {
			return rune(rest[0]), true
		}
	}
	for character, aliases := range map[rune]string{
		'\n': "enter return ret kpenter numpadenter", '\t': "tab", ' ': "space spacebar", '+': "plus add", '-': "minus dash hyphen",
		'=': "equal equals", ',': "comma", '.': "period dot", '/': "slash", '\\': "backslash", ';': "semicolon",
		'\'': "quote apostrophe", '`': "backquote grave", '[': "bracketleft", ']': "bracketright", '?': "question",
	} {
		if among(aliases, name) {
			return character, true
		}
	}
	return 0, false
}

func functionKey(name string) (Key, bool) {
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "f")); err == nil && name[0] == 'f' && number >= 1 && number <= 24 {
		return Key{Name: "F" + strconv.Itoa(number), Code: "F" + strconv.Itoa(number), Virtual: 111 + number}, true
	}
	for _, key := range []struct {
		name    string
		virtual int
		aliases string
	}{
		{"Backspace", 8, "bksp"}, {"Pause", 19, ""}, {"CapsLock", 20, ""}, {"Escape", 27, "esc"},
		{"PageUp", 33, "pgup prior"}, {"PageDown", 34, "pgdn pgdown next"}, {"End", 35, ""}, {"Home", 36, ""},
		{"ArrowLeft", 37, "left leftarrow"}, {"ArrowUp", 38, "up uparrow"},
		{"ArrowRight", 39, "right rightarrow"}, {"ArrowDown", 40, "down downarrow"},
		{"PrintScreen", 44, "print"}, {"Insert", 45, "ins"}, {"Delete", 46, "del"}, {"ContextMenu", 93, "menu"},
	} {
		if strings.EqualFold(key.name, name) || among(key.aliases, name) {
			return Key{Name: key.name, Code: key.name, Virtual: key.virtual}, true
		}
	}
	return Key{}, false
}

// MacCommands returns the editing commands that macOS itself would run for a
// key, since synthetic events bypass it.
func MacCommands(key Key, modifiers int) []string {
	command := map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo"}[key.Code]
	switch {
	case command == "" || modifiers&(Meta|Control) == 0:
		return nil
	case command == "undo" && modifiers&Shift != 0:
		return []string{"redo"}
	}
	return []string{command}
}
