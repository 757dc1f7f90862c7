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

	"github.com/go-rod/rod/lib/input"
)

// The modifier bits of DevTools input events.
const (
	Alt     = input.ModifierAlt
	Control = input.ModifierControl
	Meta    = input.ModifierMeta
	Shift   = input.ModifierShift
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
	if only, isCharacter := onlyCharacter(text); isCharacter && unicode.IsSpace(only) {
		return []Chord{{ForCharacter(only)}}, nil
	}
	if key, known := keyNamed(text, mac); known { // "Page Down" is one key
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
		return nil, unknownKeyError(text)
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
		key, known := keyNamed(name, mac)
		if character, isCharacter := onlyCharacter(name); isCharacter {
			key, known = ForCharacter(underModifiers(character, held)), true
		}
		if !known {
			return nil, unknownKeyError(name)
		}
		held |= key.Modifier
		chord = append(chord, key)
	}
	return chord, nil
}

// underModifiers reads ctrl+A as ctrl+a, and shift+a as A.
func underModifiers(character rune, held int) rune {
	switch shifted, onKeyboard := input.Key(character).Shift(); {
	case held&Shift != 0 && onKeyboard:
		return rune(shifted)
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
		key, _ := keyNamed(name, mac)
		if key.Modifier == 0 {
			return nil, fmt.Errorf("unknown modifier %q; use ctrl, shift, alt or cmd, joined by +", name)
		}
		chord = append(chord, key)
	}
	return chord, nil
}

func unknownKeyError(name string) error {
	return fmt.Errorf("unknown key %q; use one character, or Enter, Tab, Escape, Backspace, Delete, Space, "+
		"ArrowUp, ArrowDown, ArrowLeft, ArrowRight, Home, End, PageUp, PageDown or F1 to F12, "+
		"with ctrl+, shift+, alt+ or cmd+ before it if need be. To enter text, use the type action", name)
}

func onlyCharacter(text string) (rune, bool) {
	character, size := utf8.DecodeRuneInString(text)
	return character, text != "" && size == len(text)
}

// unshifted holds every printable character that a US keyboard types without Shift.
const unshifted = " abcdefghijklmnopqrstuvwxyz0123456789;=,-./`[\\]'"

// fromTable returns a key of rod's US layout.
func fromTable(key input.Key) Key {
	info := key.Info()
	return Key{Name: info.Key, Code: info.Code, Virtual: info.KeyCode, Modifier: key.Modifier()}
}

// ForCharacter returns the key that types a character. It has no Code if a US
// keyboard has no such key.
func ForCharacter(character rune) Key {
	switch {
	case character == '\n' || character == '\r':
		key := fromTable(input.Enter)
		key.Name, key.Text = "Enter", "\r"
		return key
	case character == '\t':
		key := fromTable(input.Tab)
		key.Name = "Tab"
		return key
	case character < ' ' || character > '~':
		return Key{Name: string(character), Text: string(character)}
	}
	key := fromTable(input.Key(character))
	key.Text, key.Shifted = key.Name, !strings.ContainsRune(unshifted, character)
	return key
}

func keyNamed(name string, mac bool) (Key, bool) {
	name = strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
	for modifier, aliases := range map[input.Key]string{
		input.ShiftLeft: "shift", input.ControlLeft: "ctrl control ctl", input.AltLeft: "alt option opt", input.MetaLeft: "meta super win windows",
	} {
		for _, side := range []string{"", "l", "r", "left", "right"} {
			if bare, has := strings.CutSuffix(name, side); has && hasAlias(aliases, bare) {
				return fromTable(modifier), true
			}
		}
	}
	if hasAlias("cmd command mod controlormeta cmdorctrl", name) {
		if mac {
			return keyNamed("meta", mac)
		}
		return keyNamed("ctrl", mac)
	}
	if character, known := characterNamed(name); known {
		return ForCharacter(character), true
	}
	return functionKey(name)
}

func hasAlias(aliases, name string) bool {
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
		if hasAlias(aliases, name) {
			return character, true
		}
	}
	return 0, false
}

// functionKey returns a key that types nothing.
func functionKey(name string) (Key, bool) {
	// The F keys are numbered in a row, and rod's table ends at F12.
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "f")); err == nil && name[0] == 'f' && number >= 1 && number <= 24 {
		return Key{Name: "F" + strconv.Itoa(number), Code: "F" + strconv.Itoa(number), Virtual: 111 + number}, true
	}
	for key, aliases := range map[input.Key]string{
		input.Backspace: "bksp", input.Pause: "", input.CapsLock: "", input.Escape: "esc",
		input.PageUp: "pgup prior", input.PageDown: "pgdn pgdown next", input.End: "", input.Home: "",
		input.ArrowLeft: "left leftarrow", input.ArrowUp: "up uparrow", input.ArrowRight: "right rightarrow", input.ArrowDown: "down downarrow",
		input.PrintScreen: "print", input.Insert: "ins", input.Delete: "del", input.ContextMenu: "menu",
	} {
		if strings.EqualFold(key.Info().Key, name) || hasAlias(aliases, name) {
			return fromTable(key), true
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
