package llm

// The output caps when the user sets none. Reasoning counts against them.
const (
	DefaultMaxOutput = 8192
	RaisedMaxOutput  = 32768
)

// CutOff tells a model why a reply that reached the output cap was not used.
const CutOff = "Your reply was cut off at the limit on output tokens, and nothing was done. Think less, and be brief."

// WithOutputCap calls try with the output cap. If the default cap cuts the reply
// off, it calls try once more with a higher one; a cap that the user set stands.
func (s Settings) WithOutputCap(try func(limit int) (cut bool, err error)) error {
	if s.MaxOutput != 0 {
		_, err := try(s.MaxOutput)
		return err
	}
	cut, err := try(DefaultMaxOutput)
	if cut && err == nil {
		_, err = try(RaisedMaxOutput)
	}
	return err
}

// Efforts returns the values of --reasoning-effort, lowest first.
func Efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

// EffortIgnored is reported when a request is sent again without the reasoning effort.
const EffortIgnored = "this model takes no reasoning effort, so --reasoning-effort is ignored"

// RefusesEffort reports whether the server does not take the parameter with one
// of the names at all. If it only refuses the level, the failure gets a Fix.
func (f *Failure) RefusesEffort(names ...string) bool {
	if !f.Mentions(names...) {
		return false
	}
	if f.Mentions("supported values", "unsupported value", "invalid value", "must be", "should be") {
		f.Fix = "give --reasoning-effort a level that this model has"
		return false
	}
	return true
}
