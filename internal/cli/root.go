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

func (a *app) rootCommand() *cobra.Command {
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
		RunE:          func(cmd *cobra.Command, _ []string) error { return a.browse(cmd.Context(), s) },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().Bool("version", false, "print the version")
	a.bind(root, s, "graphics")
	addGroup(root, "Supervise", a.demoCommand(), a.runCommand(), a.mcpCommand(), a.forkCommand(), a.evalCommand())
	addGroup(root, "Steer a live run", a.attachCommand(), a.stopCommand(), a.ctlCommand())
	addGroup(root, "Recordings", a.replayCommand(), a.listCommand(), a.showCommand(), a.diffCommand(),
		a.exportCommand(), a.importCommand(), a.removeCommand(), a.pruneCommand())
	addGroup(root, "Set-up", a.doctorCommand(), a.manualCommand(), settingsTopic())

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
