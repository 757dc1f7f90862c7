// Package format turns a run's values into short plain text for the terminal UI.
package format

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// Words turns a name such as no_effect into safe prose.
func Words[Name ~string](name Name) string {
	return safetext.Line(strings.ReplaceAll(string(name), "_", " "))
}

// Plural gives a count with its noun, as in "2 steps".
func Plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// ShortCount abbreviates a large number, as in "1.5k".
func ShortCount(count int) string {
	switch {
	case count >= 999_950:
		return fmt.Sprintf("%.1fM", float64(count)/1e6)
	case count >= 1000:
		return fmt.Sprintf("%.1fk", float64(count)/1e3)
	}
	return fmt.Sprint(count)
}

// ShortDuration rounds a duration for display.
func ShortDuration(duration time.Duration) string {
	switch {
	case duration < time.Second:
		return fmt.Sprintf("%dms", duration.Milliseconds())
	case duration < 10*time.Second:
		return fmt.Sprintf("%.1fs", duration.Seconds())
	}
	return duration.Round(time.Second).String()
}

// Span gives a length of time in its largest unit, as in "12s" or "5m".
func Span(duration time.Duration) string {
	switch {
	case duration < time.Minute:
		return fmt.Sprintf("%ds", max(int(duration.Seconds()), 0))
	case duration < time.Hour:
		return fmt.Sprintf("%dm", int(duration.Minutes()))
	case duration < 48*time.Hour:
		return fmt.Sprintf("%dh", int(duration.Hours()))
	}
	return fmt.Sprintf("%dd", int(duration.Hours()/24))
}

// Age says how long ago something was, as in "5m ago".
func Age(since time.Duration) string {
	if since < time.Minute {
		return "just now"
	}
	return Span(since) + " ago"
}

// UsageWords gives tokens and cost, each against its limit if there is one. It
// is empty where no model was used, and an unknown cost is never shown as zero.
func UsageWords(usage session.Usage, limits session.Limits) []string {
	if usage == (session.Usage{}) {
		return nil
	}
	tokens, cost := "tokens unknown", "cost unknown"
	if usage.InputTokens != nil || usage.OutputTokens != nil {
		tokens = ShortCount(usage.Tokens())
		if limits.Tokens > 0 {
			tokens += "/" + ShortCount(limits.Tokens)
		}
		tokens += " tokens"
	}
	if usage.Cost != nil {
		cost = money.Cost(usage)
		if limits.Cost > 0 {
			cost += "/" + money.Dollars(limits.Cost)
		}
	}
	return []string{tokens, cost}
}

// UsageLine gives tokens and cost on one line.
func UsageLine(usage session.Usage) string {
	return strings.Join(UsageWords(usage, session.Limits{}), " · ")
}

// BareURL drops a web address's scheme.
func BareURL(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
}

// ActionJSON writes an action a field a line, without its reason. Characters
// that a terminal would obey are escaped, so the text is safe and parses back.
func ActionJSON(action session.Action) string {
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

// OneLineJSON joins what [ActionJSON] wrote.
func OneLineJSON(indented string) string {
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

// Took gives how long a step ran, or "" if that is unknown.
func Took(step *session.Step) string {
	if step.Started.IsZero() || step.Ended.Before(step.Started) {
		return ""
	}
	return ShortDuration(step.Duration())
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// Shorten cuts text to width cells, with an ellipsis.
func Shorten(text string, width int) string { return ansi.Truncate(text, width, "…") }

// Unless returns text, or "" if the condition holds.
func Unless(condition bool, text string) string {
	if condition {
		return ""
	}
	return text
}

// FirstBytes cuts text to count bytes. It is cheaper than measuring a long text
// of which little can be shown.
func FirstBytes(text string, count int) string {
	if len(text) <= count {
		return text
	}
	return strings.ToValidUTF8(text[:count], "")
}

// Clock gives a moment in local time, or "" for the zero time.
func Clock(moment time.Time) string {
	return Unless(moment.IsZero(), moment.Local().Format(time.DateTime))
}

// MatchesAll reports whether text holds every word of query, in any letter case.
func MatchesAll(text, query string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

// PendingHeadline names what waits. For a held write it leaves out the body.
func PendingHeadline(pending *session.Pending) string {
	if write := pending.Write; write != nil {
		return write.Method + " " + write.URL
	}
	return pending.Summary
}
