package cli

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release build.
var version string

// Help lists commands as they are added, the commonest first. Cobra has only a global for that.
func init() { cobra.EnableCommandSorting = false }

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	if version == "" {
		return "dev"
	}
	return version
}

func rootCommand(a *app) *cobra.Command {
	s := newSettings()
	root := &cobra.Command{
		Use:   "tabstep",
		Short: "A debugger and replay viewer for AI agents that drive a browser",
		Long: `A debugger and replay viewer for AI agents that drive a browser: see each step
before it happens, approve or veto it, stop, rewind, and replay the recording.

Without a command, tabstep opens the list of runs.`,
		Example: `  tabstep demo
  tabstep run "Find the opening hours" --url example.com --model ollama/qwen3-vl
  tabstep replay last`,
		Version:       buildVersion(),
		Args:          noSuchCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return browse(cmd.Context(), a, s) },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().Bool("version", false, "print the version")
	a.config.bind(root, s, "graphics")
	addGroup(root, "Supervise", demoCommand(a), runCommand(a), recordCommand(a), execCommand(a), mcpCommand(a), forkCommand(a), evalCommand(a))
	addGroup(root, "Steer a live run", attachCommand(a), stopCommand(a), ctlCommand(a))
	addGroup(root, "Recordings", replayCommand(a), listCommand(a), searchCommand(a), showCommand(a), inspectCommand(a), reaskCommand(a), diffCommand(a),
		exportCommand(a), importCommand(a), removeCommand(a), pruneCommand(a))
	addGroup(root, "Set-up", doctorCommand(a), manualCommand(a), settingsTopic())

	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	addCompletion(root, "Set-up")
	addHelp(root, "Set-up")
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
