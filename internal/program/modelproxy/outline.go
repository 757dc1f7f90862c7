package modelproxy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// Outline is what a replay needs to know of a recorded request.
type Outline struct {
	// Route says which later requests the reply can answer.
	Route string `json:"route"`
	// Digest covers the prompt without its images and numbers, which hold
	// clocks and ids that differ from run to run.
	Digest string `json:"digest"`
	// Elements are the ids by which the prompt names the page's elements, in order.
	Elements []string `json:"elements,omitempty"`
}

var (
	numberOrID = regexp.MustCompile(`\b[0-9A-F]{4,}\b|\d+`)
	// browser-use lists an element as [12]<button, and Stagehand as [0-12] button.
	listedElement = regexp.MustCompile(`\[(\d+)\]<|\[(\d+-\d+)\] `)
	// A reply names one in JSON, which may be inside a JSON string. Node ids start
	// at 1, so the "index": 0 of a reply's first choice is never taken for one.
	namedElement = regexp.MustCompile(`("(?:index|elementId)\\*"\s*:\s*(?:\\*")?)(\d+-\d+|[1-9]\d*)`)
)

// Outline describes the call's request.
func (c *Call) Outline() Outline {
	outline := Outline{Route: cmp.Or(string(c.API()), c.Method+" "+c.Path)}
	digest := sha256.New()
	_, parts := c.Prompt()
	for _, part := range parts {
		_, _ = fmt.Fprintln(digest, part.Role, numberOrID.ReplaceAllString(part.Text, "0"))
		if part.Role == "system" {
			continue // its examples name no real element
		}
		for _, found := range listedElement.FindAllStringSubmatch(part.Text, -1) {
			outline.Elements = append(outline.Elements, found[1]+found[2])
		}
	}
	outline.Digest = fmt.Sprintf("%.12x", digest.Sum(nil))
	return outline
}

// Retarget returns a recorded reply for a new request. The browser numbers its
// nodes anew in each run, so an id is replaced by the one at the same position.
func Retarget(reply []byte, recorded, now Outline) []byte {
	if len(recorded.Elements) != len(now.Elements) {
		return reply
	}
	return namedElement.ReplaceAllFunc(reply, func(match []byte) []byte {
		found := namedElement.FindSubmatch(match)
		if at := slices.Index(recorded.Elements, string(found[2])); at >= 0 {
			return slices.Concat(found[1], []byte(now.Elements[at]))
		}
		return match
	})
}

// Wire is a call's request as a turn keeps it, so that it can be sent again.
type Wire struct {
	API  API             `json:"api"`
	Path string          `json:"path"`
	Body json.RawMessage `json:"body"`
}

// Wire encodes the call's request, or returns nil if that is not JSON.
func (c *Call) Wire() []byte {
	encoded, _ := json.Marshal(Wire{c.API(), c.Path, c.Request})
	return encoded
}
