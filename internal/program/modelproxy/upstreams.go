// Package modelproxy stands between a supervised program and its model servers.
// It passes each request on unchanged, streams included, and reads the prompt,
// the reply and the token counts from a copy. It keeps no header and no query,
// since keys travel in those.
package modelproxy

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// provider lists the variables through which SDKs can be pointed at one vendor.
type provider struct {
	name string
	// base is where the SDKs go when none is set. It is empty where that is
	// not known, and only a variable that is set is replaced.
	base string
	// version is added to base for an SDK whose own base address has it.
	version   string
	variables []string
}

func providers() []provider {
	return []provider{
		{"openai", "https://api.openai.com/v1", "", []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}},
		{"anthropic", "https://api.anthropic.com", "/v1", []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"}},
		{"gemini", "https://generativelanguage.googleapis.com", "/v1beta", []string{"GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"}},
		{"browser-use", "https://llm.api.browser-use.com", "", []string{"BROWSER_USE_LLM_URL"}},
		{"openai", "", "", []string{"MIDSCENE_MODEL_BASE_URL"}},
	}
}

// Upstream is where the calls go that a program makes through one variable.
type Upstream struct {
	Variable string
	provider string
	base     *url.URL
	version  string
}

// Upstreams returns the variables to replace in a program's environment. No call
// may end up at another server than it would have without the proxy, so of a
// vendor's variables only those that are set are replaced, or all if none is.
//
// dotenv is the text of the program's .env file. Loaders do not override the
// environment, so a variable that only that file sets is left alone and
// returned in skipped.
func Upstreams(getenv func(string) string, dotenv string) (upstreams []Upstream, skipped []string, err error) {
	for _, p := range providers() {
		set := slices.DeleteFunc(slices.Clone(p.variables), func(name string) bool { return getenv(name) == "" })
		for _, name := range set {
			base, err := url.Parse(getenv(name))
			if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
				return nil, nil, fmt.Errorf("$%s is not an http or https address; correct it or unset it", name)
			}
			upstreams = append(upstreams, Upstream{Variable: name, provider: p.name, base: base})
		}
		if len(set) > 0 || p.base == "" {
			continue
		}
		assignment := regexp.MustCompile(`(?m)^\s*(?:export\s+)?(` + strings.Join(p.variables, "|") + `)\s*=`)
		if found := assignment.FindStringSubmatch(dotenv); found != nil {
			skipped = append(skipped, found[1])
			continue
		}
		base, _ := url.Parse(p.base) // a constant
		for _, name := range p.variables {
			upstreams = append(upstreams, Upstream{name, p.name, base, p.version})
		}
	}
	return upstreams, skipped, nil
}

// target returns the address for a request whose path follows the proxy's own prefix.
func (u Upstream) target(path, query string) *url.URL {
	if !strings.HasPrefix(path, "/v1") {
		path = u.version + path
	}
	target := *u.base
	target.Path, target.RawPath = strings.TrimSuffix(target.Path, "/")+path, ""
	if target.RawQuery != "" && query != "" {
		query = "&" + query
	}
	target.RawQuery += query
	return &target
}
