package search

import (
	"regexp"
	"strings"
)

// quotedLength is the most that [Nearest] quotes of a page, in characters.
const quotedLength = 120

// sentence ends at a line break, or at a full stop and the like.
var sentence = regexp.MustCompile(`(?m)\S.*?(?:[.!?] |[。！？]|$)`)

// Nearest says, on one line, what a page's text has in place of a text that it
// lacks. It quotes from the start of a sentence and marks a cut with "…", which
// lets a mask find a secret that was cut.
func Nearest(page, want string) string {
	sentences, wanted := sentence.FindAllString(page, -1), letterPairs(want)
	if len(sentences) == 0 {
		return "the page shows no text"
	}
	best, bestScore := 0, 0.0
	for i, text := range sentences {
		pairs, shared := letterPairs(text), 0
		for pair := range pairs {
			if wanted[pair] {
				shared++
			}
		}
		// A long sentence shares pairs with anything, so its length counts against it.
		if score := float64(shared) / (float64(len(wanted)) + float64(len(pairs)-shared)/8); score > bestScore {
			best, bestScore = i, score
		}
	}
	const similar = 0.4
	if bestScore < similar {
		return "nothing like it is on the page, which starts " + quote(strings.Join(sentences[:min(len(sentences), quotedLength)], " "))
	}
	found := sentences[best]
	if len(found) < len(want) && best+1 < len(sentences) { // a label, with its value after it
		found += " " + sentences[best+1]
	}
	return "the nearest text is " + quote(found)
}

func letterPairs(text string) map[[2]rune]bool {
	pairs, previous := map[[2]rune]bool{}, ' '
	for _, letter := range strings.ToLower(oneLine(text)) {
		pairs[[2]rune{previous, letter}], previous = true, letter
	}
	return pairs
}

func quote(text string) string {
	if letters := []rune(oneLine(text)); len(letters) > quotedLength {
		return `"` + string(letters[:quotedLength]) + `…"`
	}
	return `"` + oneLine(text) + `"`
}
