package cli

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

// checkValues reads each setting as its flag would. The decoder alone would
// take any bare number: max_time = 30 as 30 nanoseconds.
func checkValues(text string, flags *pflag.FlagSet) error {
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		return explainTOML(text, err)
	}
	for _, key := range configKeys() {
		value, flag := values[key], flags.Lookup(flagFor(key))
		if value == nil || flag == nil {
			continue
		}
		if setting, ok := flag.Value.(flagValue); ok {
			if err := setting.Set(fmt.Sprint(value)); err != nil {
				before := regexp.MustCompile(`(?m)^[ \t\["']*`+key+`\b`).Split(text, 2)[0]
				return fmt.Errorf("line %d: %s: %w", 1+strings.Count(before, "\n"), key, err)
			}
		}
	}
	return nil
}

// explainTOML names the line, the key and the fix.
func explainTOML(text string, err error) error {
	problem, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := problem.Position()
	key := problem.Key()
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return fmt.Errorf("line %d: there is no setting %q; %s", line, strings.Join(key, "."), adviceForKey(key))
	}
	message := strings.TrimPrefix(problem.Error(), "toml: ")
	if strings.Contains(message, "cannot decode") && len(key) > 0 {
		message = "write " + exampleFor(key)
	}
	if len(key) == 0 {
		lines := strings.Split(text, "\n")
		return fmt.Errorf("line %d: %s", line, explainSyntax(lines[min(max(line, 1), len(lines))-1], message))
	}
	return fmt.Errorf("line %d: %s: %s", line, strings.Join(key, "."), message)
}

// explainSyntax knows what pasting leaves, which the parser names by its first byte.
func explainSyntax(line, message string) string {
	switch {
	case strings.ContainsAny(line, "“”‘’"):
		return `it has curly quotes; use straight ones (")`
	case strings.ContainsFunc(line, func(c rune) bool { return c > unicode.MaxASCII && unicode.IsSpace(c) }):
		return "it has a no-break or wide space; type an ordinary one"
	case strings.Contains(line, `\`):
		return message + "; put a text with backslashes in single quotes"
	}
	return message + `; write each setting as name = "value"`
}

const priceExample = `a table such as [prices."openai/NAME"], with the numbers input, output, cache_read and cache_write`

func adviceForKey(key toml.Key) string {
	last := strings.ToLower(strings.ReplaceAll(key[len(key)-1], "-", "_"))
	switch {
	case len(key) > 1 && slices.Contains(configKeys(), last):
		return "move " + last + " above the first [table]"
	case key[0] == "prices":
		return "a price is " + priceExample
	}
	if meant := nearest(last, configKeys()); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "`tabstep help settings` lists them"
}

func exampleFor(key toml.Key) string {
	if key[0] == "prices" && len(key) == 3 {
		return "a number such as 1.25, without quotes or a currency sign"
	}
	for _, field := range settingFields() {
		if field.Tag.Get("toml") != key[0] {
			continue
		}
		switch field.Type.Kind() {
		case reflect.Map:
			return priceExample
		case reflect.Slice:
			return `a list of texts, such as ["one", "two"]`
		case reflect.Bool:
			return "true or false, without quotes"
		}
	}
	return "a text in quotes"
}
