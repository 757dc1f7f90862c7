package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"github.com/tabstep/tabstep/internal/textfile"
)

const maxTextFile = 1 << 20

func (a *app) configPath() string {
	if home := a.Getenv("TABSTEP_HOME"); home != "" {
		return filepath.Join(home, "config.toml")
	}
	return filepath.Join(xdg.ConfigHome, "tabstep", "config.toml")
}

// fillIn completes parsed flags: a flag beats a variable, which beats config.toml.
func (a *app) fillIn(s *settings) error {
	restoreFlags := rememberGiven(s.flags)
	return errors.Join(a.readConfigAndVariables(s), restoreFlags())
}

func (a *app) readConfigAndVariables(s *settings) error {
	s.Model = "" // so that what is there next is the file's
	if err := a.readConfig(s); err != nil {
		return err
	}
	if !s.given("base-url") {
		s.baseURLModel = s.Model
		if a.Getenv(variableFor("base_url")) != "" {
			s.baseURLModel = a.Getenv(variableFor("model"))
		}
	}
	for _, key := range configKeys() {
		name, flag := variableFor(key), s.flags.Lookup(flagFor(key))
		if text := a.Getenv(name); text != "" && flag != nil && !flag.Changed {
			if err := setFromVariable(flag, text); err != nil {
				return fmt.Errorf("%s is %q: %w", name, text, err)
			}
		}
	}
	return nil
}

func variableFor(key string) string { return "TABSTEP_" + strings.ToUpper(key) }
func flagFor(key string) string     { return strings.ReplaceAll(key, "_", "-") }

func configKeys() []string {
	var keys []string
	for field := range reflect.TypeFor[settings]().Fields() {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// rememberGiven returns a function that puts the command line's values back.
func rememberGiven(flags *pflag.FlagSet) func() error {
	var restores []func() error
	flags.VisitAll(func(flag *pflag.Flag) {
		if list, isList := flag.Value.(pflag.SliceValue); flag.Changed && isList {
			given := slices.Clone(list.GetSlice())
			restores = append(restores, func() error { return list.Replace(given) })
		} else if flag.Changed {
			given := flag.Value.String()
			restores = append(restores, func() error { return flag.Value.Set(given) })
		}
	})
	return func() (err error) {
		for _, restore := range restores {
			err = errors.Join(err, restore())
		}
		return err
	}
}

func setFromVariable(flag *pflag.Flag, text string) error {
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		items := []string{}
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return list.Replace(items)
	}
	err := flag.Value.Set(text)
	if err != nil && flag.Value.Type() == "bool" {
		return errors.New("use true or false")
	}
	return err
}

func (a *app) readConfig(s *settings) error {
	path := a.configPath()
	text, err := textfile.Read(path, maxTextFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := checkValues(text, s.flags); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(s); err != nil {
		return fmt.Errorf("%s: %w", path, explainTOML(err))
	}
	for _, file := range []*string{&s.SystemPrompt, &s.UploadDir, &s.StorageState, &s.Browser} {
		isCommand := file == &s.Browser && !strings.Contains(*file, "/")
		if rest, inHome := strings.CutPrefix(*file, "~/"); inHome {
			*file = filepath.Join(xdg.Home, rest)
		} else if *file != "" && !filepath.IsAbs(*file) && !isCommand {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	return nil
}

// checkValues reads each setting as its flag would. The decoder alone would
// take any bare number: max_time = 30 as 30 nanoseconds.
func checkValues(text string, flags *pflag.FlagSet) error {
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		return explainTOML(err)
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
func explainTOML(err error) error {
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
		return fmt.Errorf(`line %d: %s; write each setting as name = "value"`, line, message)
	}
	return fmt.Errorf("line %d: %s: %s", line, strings.Join(key, "."), message)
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
	for field := range reflect.TypeFor[settings]().Fields() {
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

// nearest returns the known word that a mistyped one most likely means, or "".
func nearest(word string, known []string) string {
	best, bestDistance := "", 3
	for _, candidate := range known {
		if distance := editDistance(word, candidate); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
