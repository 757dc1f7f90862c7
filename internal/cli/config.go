package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tabstep/tabstep/internal/textfile"
)

const maxTextFile = 1 << 20

// configSource reads the settings that are not on the command line.
type configSource struct {
	getenv func(name string) string
}

func (c configSource) configPath() string {
	if home := c.getenv(homeVariable); home != "" {
		return filepath.Join(home, "config.toml")
	}
	return filepath.Join(xdg.ConfigHome, "tabstep", "config.toml")
}

// fillIn completes parsed flags: a flag beats a variable, which beats config.toml.
func (c configSource) fillIn(s *settings) error {
	restoreFlags := rememberGiven(s.flags)
	return errors.Join(c.readConfigAndVariables(s), restoreFlags())
}

func (c configSource) readConfigAndVariables(s *settings) error {
	s.Model = "" // so that what is there next is the file's
	if err := c.readConfig(s); err != nil {
		return err
	}
	if !s.given("base-url") {
		s.baseURLModel = s.Model
		if c.getenv(variableFor("base_url")) != "" {
			s.baseURLModel = c.getenv(variableFor("model"))
		}
	}
	for _, key := range configKeys() {
		name, flag := variableFor(key), s.flags.Lookup(flagFor(key))
		if text := c.getenv(name); text != "" && flag != nil && !flag.Changed {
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
	for _, field := range settingFields() {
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
		return errNotBool
	}
	return err
}

func (c configSource) readConfig(s *settings) error {
	path := c.configPath()
	text, err := textfile.Read(path, maxTextFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return explainFolder(err)
	}
	if err := checkValues(text, s.flags); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(s); err != nil {
		return fmt.Errorf("%s: %w", path, explainTOML(text, err))
	}
	for _, file := range []*string{&s.SystemPrompt, &s.UploadDir, &s.StorageState, &s.CACert, &s.Browser} {
		isCommand := file == &s.Browser && !strings.Contains(*file, "/")
		if rest, inHome := strings.CutPrefix(*file, "~/"); inHome {
			*file = filepath.Join(xdg.Home, rest)
		} else if *file != "" && !filepath.IsAbs(*file) && !isCommand {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	return nil
}

func settingsTopic() *cobra.Command {
	var keys strings.Builder
	for row := range slices.Chunk(configKeys(), 5) {
		fmt.Fprintf(&keys, "  %s\n", strings.Join(row, ", "))
	}
	return &cobra.Command{
		Use:   "settings",
		Short: "config.toml, environment variables and the data folder",
		Long: `A flag beats an environment variable, which beats config.toml. The flag
--max-steps is the variable TABSTEP_MAX_STEPS and the key max_steps. The keys:

` + keys.String() + `
$TABSTEP_LOG names a file for a debug log, to attach to a bug report.

Data lives in $TABSTEP_HOME, else in tabstep/ in the user data folder.
config.toml is in $TABSTEP_HOME if that is set, else in tabstep/ in the user
config folder; "tabstep doctor" prints both paths. An example:

  model = "ollama/qwen3-vl"
  approve = "risky"
  deny = ["ads.example.com"]

  [prices."openai/my-model"]   # US dollars for a million tokens
  input = 1.25
  output = 10`,
	}
}
