package cli

import (
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// explainSetting words a session's problem with a setting by the flag that sets it.
func explainSetting(problem *session.SettingError) string {
	flag, known := map[session.Setting]string{
		session.SettingAllow: "--allow", session.SettingDeny: "--deny", session.SettingSites: "--site",
		session.SettingUploadDir: "--upload-dir", session.SettingJavaScript: "--javascript",
		session.SettingSecrets: "--secret", session.SettingTapeLimit: "--no-tape",
		session.SettingMaxSteps: "--max-steps", session.SettingMaxTime: "--max-time",
		session.SettingMaxTokens: "--max-tokens", session.SettingMaxCost: "--max-cost",
	}[problem.Setting]
	switch {
	case problem.Setting == session.SettingNewestCookies:
		return problem.Problem + "; to take the newest, fork with --newest-cookies, or after a rewind press C or run `tabstep ctl newest-cookies`"
	case !known:
		return problem.Error()
	case problem.Invalid:
		return flag + ": " + problem.Problem
	case problem.Add != "":
		return fmt.Sprintf("%s; the operator can add it with %s %s", problem.Problem, flag, problem.Add)
	case problem.Setting == session.SettingUploadDir || problem.Setting == session.SettingJavaScript:
		return problem.Problem + "; the operator can start the run with " + flag
	case problem.Setting == session.SettingTapeLimit:
		return problem.Problem + "; run it without " + flag
	}
	return problem.Problem + " (" + flag + ")"
}
