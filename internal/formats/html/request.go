package html

import (
	"strings"

	"github.com/tabstep/tabstep/internal/traffic"
)

// maxBodyText is the most that a report holds of one body, in bytes.
const maxBodyText = 256 << 10

// request is what one request of a card is drawn from.
type request struct {
	*traffic.Request
	Details []traffic.Section
	// Withheld is set if it has a body or messages that the report leaves out.
	Withheld bool
}

func newRequest(sent *traffic.Request, allBodies bool) request {
	made, shown := request{Request: sent}, *sent
	if !allBodies && !sent.Failed() {
		made.Withheld = sent.RequestBody.Size+sent.ResponseBody.Size+len(sent.Messages) > 0
		shown.RequestBody, shown.ResponseBody, shown.Messages = traffic.Body{}, traffic.Body{Missing: sent.ResponseBody.Missing}, nil
	}
	made.Details = shown.Sections()
	for i, section := range made.Details {
		if len(section.Text) > maxBodyText {
			made.Details[i].Text, made.Details[i].Remark = strings.ToValidUTF8(section.Text[:maxBodyText], ""), "The rest is left out. A HAR export holds it."
		}
	}
	return made
}
