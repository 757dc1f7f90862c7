package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// words turns a name such as no_effect into safe prose.
func words[Name ~string](name Name) string {
	return safetext.Line(strings.ReplaceAll(string(name), "_", " "))
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

func shortCount(count int) string {
	switch {
	case count >= 999_950:
		return fmt.Sprintf("%.1fM", float64(count)/1e6)
	case count >= 1000:
		return fmt.Sprintf("%.1fk", float64(count)/1e3)
	}
	return fmt.Sprint(count)
}

func dollars(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

func shortDuration(duration time.Duration) string {
	switch {
	case duration < time.Second:
		return fmt.Sprintf("%dms", duration.Milliseconds())
	case duration < 10*time.Second:
		return fmt.Sprintf("%.1fs", duration.Seconds())
	}
	return duration.Round(time.Second).String()
}

func age(since time.Duration) string {
	switch {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", int(since.Minutes()))
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(since.Hours()))
	}
	return fmt.Sprintf("%dd ago", int(since.Hours()/24))
}

// usageWords gives tokens and cost, each against its limit if there is one. It
// is empty where no model was used, and an unknown cost is never shown as zero.
func usageWords(usage session.Usage, limits session.Limits) []string {
	if usage == (session.Usage{}) {
		return nil
	}
	tokens, cost := "tokens unknown", "cost unknown"
	if usage.InputTokens != nil || usage.OutputTokens != nil {
		tokens = shortCount(usage.Tokens())
		if limits.Tokens > 0 {
			tokens += "/" + shortCount(limits.Tokens)
		}
		tokens += " tokens"
	}
	if usage.Cost != nil {
		cost = dollars(*usage.Cost)
		if limits.Cost > 0 {
			cost += "/" + dollars(limits.Cost)
		}
	}
	return []string{tokens, cost}
}

func usageLine(usage session.Usage) string {
	return strings.Join(usageWords(usage, session.Limits{}), " · ")
}

func bareURL(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
}

// actionJSON writes an action a field a line, without its reason. Characters
// that a terminal would obey are escaped, so the text is safe and parses back.
func actionJSON(action session.Action) string {
	action.Reason = ""
	var safe strings.Builder
	for _, letter := range plainjson.Indented(action) {
		if letter != '\n' && safetext.Unsafe(letter) {
			fmt.Fprintf(&safe, `\u%04x`, letter)
		} else {
			safe.WriteRune(letter)
		}
	}
	return safe.String()
}

// oneLineJSON joins what [actionJSON] wrote.
func oneLineJSON(indented string) string {
	var joined strings.Builder
	for line := range strings.Lines(indented) {
		line = strings.TrimSpace(line)
		joined.WriteString(line)
		if strings.HasSuffix(line, ",") {
			joined.WriteByte(' ')
		}
	}
	return joined.String()
}

func took(step *session.Step) string {
	if step.Started.IsZero() || step.Ended.Before(step.Started) {
		return ""
	}
	return shortDuration(step.Ended.Sub(step.Started))
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func clamp(value, low, high int) int { return max(low, min(value, high)) }

func shorten(text string, width int) string { return ansi.Truncate(text, width, "…") }

// unless returns text, or "" if the condition holds.
func unless(condition bool, text string) string {
	if condition {
		return ""
	}
	return text
}
