package session

// Setting names a field of [Config], by its path.
type Setting string

// The settings that a [SettingError] can name.
const (
	SettingAllow         Setting = "Policy.Allow"
	SettingDeny          Setting = "Policy.Deny"
	SettingSites         Setting = "Policy.Sites"
	SettingUploadDir     Setting = "Policy.UploadDir"
	SettingJavaScript    Setting = "Policy.JavaScript"
	SettingSecrets       Setting = "Secrets"
	SettingTapeLimit     Setting = "TapeLimit"
	SettingNewestCookies Setting = "NewestCookies"
	SettingMaxSteps      Setting = "Limits.Steps"
	SettingMaxTime       Setting = "Limits.Time"
	SettingMaxTokens     Setting = "Limits.Tokens"
	SettingMaxCost       Setting = "Limits.Cost"
)

// SettingError is a problem that another value of one setting would solve.
// Front ends spell settings in their own ways: see [Config.Explain].
type SettingError struct {
	Setting Setting
	// Problem says what is wrong, without naming the setting.
	Problem string
	// Invalid is set if the setting's own value is malformed. Otherwise the
	// setting refused something, and Add, if not empty, is the entry that would allow it.
	Invalid bool
	Add     string
}

func (e *SettingError) Error() string {
	switch {
	case e.Invalid:
		return string(e.Setting) + ": " + e.Problem
	case e.Add != "":
		return e.Problem + "; the operator can add " + e.Add + " to " + string(e.Setting)
	}
	return e.Problem + " (see " + string(e.Setting) + ")"
}

// explained returns problem in the words of explain, which may be nil.
func explained(explain func(*SettingError) string, problem SettingError) error {
	if explain == nil {
		return &problem
	}
	return reworded{explain(&problem), &problem}
}

// reworded is an error with another text, such as one with its secrets masked.
type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }
