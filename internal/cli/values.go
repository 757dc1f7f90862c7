package cli

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A setting's type checks its own text, so a flag, a variable and config.toml
// accept the same values and refuse the others in the same words.
type setting interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

// flagValue makes a setting a flag's value.
type flagValue struct{ setting }

func (v flagValue) Set(text string) error { return v.UnmarshalText([]byte(text)) }
func (v flagValue) Type() string          { return "value" }

// choice is one of a few words.
type choice struct {
	word  string
	words []string
}

func oneOf(word string, words ...string) choice { return choice{word, words} }

func (c *choice) String() string { return c.word }

func (c *choice) UnmarshalText(text []byte) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	if !slices.Contains(c.words, word) {
		return errors.New("use " + either(c.words))
	}
	c.word = word
	return nil
}

func either(words []string) string {
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// count is a whole number that is not negative.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(string(text)), "_", ""))
	if err != nil || number < 0 {
		return errors.New("use a whole number, 0 or more")
	}
	*c = count(number)
	return nil
}

// amount is a finite number that is not negative.
type amount float64

func (a *amount) String() string { return strconv.FormatFloat(float64(*a), 'f', -1, 64) }

func (a *amount) UnmarshalText(text []byte) error {
	number, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(string(text)), "$"), 64)
	if err != nil || !(number >= 0) || math.IsInf(number, 0) {
		return errors.New("use a number such as 0.25, not below 0")
	}
	*a = amount(number)
	return nil
}

// share is a part of a whole, from 0 to 1.
type share amount

func (s *share) String() string { return (*amount)(s).String() }

func (s *share) UnmarshalText(text []byte) error {
	var part amount
	if part.UnmarshalText(text) != nil || part > 1 {
		return errors.New("use a number from 0 to 1, such as 0.01 for 1%")
	}
	*s = share(part)
	return nil
}

// duration is a Go duration, or a number of days or weeks.
type duration time.Duration

const day = 24 * time.Hour

func (d *duration) String() string {
	text := time.Duration(*d).String()
	if text == "0s" {
		return "0"
	}
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}

func (d *duration) UnmarshalText(text []byte) error {
	written := strings.ReplaceAll(string(text), " ", "")
	length, err := time.ParseDuration(written)
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		digits, found := strings.CutSuffix(written, suffix)
		if number, bad := strconv.ParseFloat(digits, 64); found && bad == nil && math.Abs(number) < float64(math.MaxInt64/unit) {
			length, err = time.Duration(number*float64(unit)), nil
		}
	}
	if err != nil || length < 0 {
		return errors.New("use a length of time with its unit, such as 500ms, 90s, 10m, 2h or 30d")
	}
	*d = duration(length)
	return nil
}

// viewport is zero until it is set.
type viewport struct{ width, height int }

const minViewport, maxViewport = 100, 4096

func (v *viewport) String() string {
	if *v == (viewport{}) {
		return ""
	}
	return fmt.Sprintf("%dx%d", v.width, v.height)
}

func (v *viewport) UnmarshalText(text []byte) error {
	across, down, _ := strings.Cut(strings.NewReplacer("X", "x", "×", "x", " ", "").Replace(string(text)), "x")
	width, _ := strconv.Atoi(across)
	height, _ := strconv.Atoi(down)
	if min(width, height) < minViewport || max(width, height) > maxViewport {
		return fmt.Errorf("use WIDTHxHEIGHT, such as 1280x720, each from %d to %d", minViewport, maxViewport)
	}
	*v = viewport{width, height}
	return nil
}

var errNotBool = errors.New("use true or false")

// toggle is a switch whose default depends on other settings.
type toggle struct{ set, on bool }

func (t *toggle) or(fallback bool) bool { return t.set && t.on || !t.set && fallback }

func (t *toggle) String() string {
	if !t.set {
		return ""
	}
	return strconv.FormatBool(t.on)
}

func (t *toggle) UnmarshalText(text []byte) error {
	on, err := strconv.ParseBool(string(text))
	if err != nil {
		return errNotBool
	}
	*t = toggle{true, on}
	return nil
}
