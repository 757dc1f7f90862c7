package input

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// This file decides whether a field holds the text that was typed into it,
// allowing for the field's own formatting and for nothing else.

var (
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	// amount matches a number as fields show it: a sign, a currency or unit, groups of digits, and decimals.
	amount = regexp.MustCompile(`^([^\d+]*?)(\d+|\d{1,3}(?:[,.' ]\d{2,3})*[,.' ]\d{3})(?:[.,](\d{1,2}|\d{4,}))?\D*$`)
	// blankMask matches what a mask shows while it is empty.
	blankMask   = regexp.MustCompile(`(?i)^(\+\d{1,3})?[\W_0dmyh]*$`)
	maskLetters = regexp.MustCompile(`\b(dd|mm|yy|yyyy|hh|ss)\b`)
	countryCode = regexp.MustCompile(`^\+\d{1,3}`)
)

// longestUnit is how many letters a field may add to a number, as in "USD".
const longestUnit = 3

// lineHolds reports whether a one-line field that shows held has taken want.
func lineHolds(want, held string) bool {
	want, held = levelled(want), levelled(held)
	switch want {
	case held:
		return true
	case "":
		return blankMask.MatchString(held) && !strings.ContainsFunc(held, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
	}
	if !strings.ContainsFunc(want, unicode.IsLetter) && len(keep(maskLetters.ReplaceAllString(held, ""), unicode.IsLetter)) > longestUnit {
		return false
	}
	if shown := amount.FindStringSubmatch(held); shown != nil && plainNumber.MatchString(want) && !repeatsMark(shown) {
		return sameAmount(want, shown)
	}
	if isCode(want) {
		digits := keep(held, isAlphanumeric)
		if !strings.ContainsFunc(want, unicode.IsLetter) { // any letters are the mask's, such as a unit or "yyyy"
			digits = keep(held, unicode.IsDigit)
		}
		extra, found := strings.CutSuffix(digits, keep(want, isAlphanumeric))
		return found && (extra == "" || strings.HasPrefix(countryCode.FindString(held), "+"+extra))
	}
	// A mask may add punctuation, but a field that drops any has changed the text.
	return keep(want, isAlphanumeric) == keep(held, isAlphanumeric) && isSubsequence(want, held)
}

// repeatsMark is true of groups such as 555.010.4477, whose last mark is no decimal point.
func repeatsMark(shown []string) bool {
	return shown[3] != "" && strings.Contains(shown[2], shown[0][len(shown[1])+len(shown[2]):][:1])
}

// sameAmount compares a number with the parts that the amount pattern found.
func sameAmount(want string, shown []string) bool {
	if keep(want, unicode.IsDigit) == keep(shown[0], unicode.IsDigit) && strings.Contains(shown[0], want) && !strings.Contains(shown[1], "-") {
		return true
	}
	number := keep(shown[2], unicode.IsDigit) + "." + shown[3] + "0"
	if strings.ContainsAny(shown[1], "-−") {
		number = "-" + number
	}
	if !strings.Contains(want, ".") && shown[3] == "" { // long codes do not fit a float, and their zeros count
		return strings.TrimSuffix(number, ".0") == want
	}
	wanted, _ := strconv.ParseFloat(want, 64) // both match patterns of numbers
	held, _ := strconv.ParseFloat(number, 64)
	return wanted == held
}

// isCode is true of a telephone number, a date, a card number and the like,
// whose separators carry no meaning.
func isCode(text string) bool {
	onlySeparators := strings.Trim(keep(text, func(r rune) bool { return !isAlphanumeric(r) }), " -()/.+,:_") == ""
	return onlySeparators && !plainDecimal(text) && len(keep(text, unicode.IsDigit)) > len(keep(text, unicode.IsLetter))
}

// plainDecimal is true of a number whose sign or decimal mark must not be lost.
func plainDecimal(text string) bool {
	whole, decimals, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	return plainNumber.MatchString(whole) && (text[0] == '-' || decimals != "" && len(decimals) != 3 && plainNumber.MatchString(decimals))
}

// linesHold reports whether a text of several lines is want: the same lines with the same indentation.
func linesHold(want, held string) bool { return firstDifferentLine(want, held) == 0 }

// firstDifferentLine counts from 1, and returns 0 if no line differs.
func firstDifferentLine(want, held string) int {
	wanted, shown := levelledLines(want), levelledLines(held)
	for i := range max(len(wanted), len(shown)) {
		if i >= len(wanted) || i >= len(shown) || wanted[i] != shown[i] {
			return i + 1
		}
	}
	return 0
}

// gained reports whether after holds text more often than before did.
func gained(text, before, after string) bool {
	join := func(text string) string { return strings.Join(levelledLines(text), "\n") }
	return after != before && strings.Contains(join(after), join(text)) &&
		(strings.Count(join(after), join(text)) >= strings.Count(join(before), join(text)))
}

// levelledLines leaves out what editors add or drop unseen: blank lines and
// spaces at the ends, and the difference between kinds of space.
func levelledLines(text string) []string {
	lines := strings.Split(levelled(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

var spaces = strings.NewReplacer("\r\n", "\n", "\t", "    ", "\u00a0", " ", "\u202f", " ", "\u200b", "", "\ufeff", "", "\u200e", "", "\u200f", "")

// levelled trims a text, and levels its letter case, its spaces and its Unicode form.
func levelled(text string) string {
	return strings.TrimSpace(strings.ToLower(strings.ToUpper(norm.NFKC.String(spaces.Replace(text)))))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func keep(text string, wanted func(rune) bool) string {
	return string(slices.DeleteFunc([]rune(text), func(r rune) bool { return !wanted(r) }))
}

// isSubsequence reports whether whole is part with more characters put in.
func isSubsequence(part, whole string) bool {
	rest := []rune(part)
	for _, r := range whole {
		if len(rest) > 0 && rest[0] == r {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}
