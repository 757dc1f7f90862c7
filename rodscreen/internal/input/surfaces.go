package input

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tabstep/tabstep/rodscreen/internal/dom"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/rodscreen/internal/pdftext"
	"github.com/tabstep/tabstep/session"
)

// surfaceReport is what js/surfaces.js noted: what a document asked of the browser itself.
type surfaceReport struct {
	// Refused are permissions, Missing those for which there is nothing to give,
	// and Closed the browser's dialogs that were not opened.
	Refused, Missing, Closed []string
	// Invalid is the message with which the browser refused to submit a form.
	Invalid          string
	Selected, Copied string
}

// surfaceEffects puts a document's report into words. The page could have written it, so only known names are used.
func (r *reporter) surfaceEffects(report surfaceReport, after *dom.Page) []string {
	var sentences []string
	if report.Invalid != "" {
		field := "a field"
		if after != nil && after.Focus != nil {
			field = after.Focus.String()
		}
		sentences = append(sentences, fmt.Sprintf("The browser did not submit the form, because %s is invalid: %s.", field, page.Quote(report.Invalid)))
	}
	for _, permission := range page.Permissions() {
		if slices.Contains(report.Refused, permission) {
			sentences = append(sentences, fmt.Sprintf("The page asked for the %s permission, which the browser refused; only the operator can grant it.", permission))
		} else if slices.Contains(report.Missing, permission) {
			sentences = append(sentences, fmt.Sprintf("The page asked for the %s, and the browser has none to give.", permission))
		}
	}
	for _, dialog := range [][2]string{
		{"print", "The page asked to print. The print dialog was closed at once, and nothing was printed."},
		{"save", "The page asked for a file to save to. That picker is not supported, so nothing was saved."},
		{"folder", "The page asked for a folder. That picker is not supported, so it was cancelled."},
	} {
		if slices.Contains(report.Closed, dialog[0]) {
			sentences = append(sentences, dialog[1])
		}
	}
	// Typing selects what it replaces, and Tab selects the content of the field that it reaches.
	tabbed := r.Kind == session.Press && after != nil && r.before != nil && !sameNode(after.Focus, r.before.Focus) && r.Place().IsZero()
	if report.Selected != "" && !fillsField(r.Kind) && !tabbed {
		sentences = append(sentences, "The selected text is "+page.Quote(report.Selected)+".")
	}
	if report.Copied != "" {
		sentences = append(sentences, "Copied "+page.Quote(report.Copied)+" to the clipboard.")
	}
	return sentences
}

func sameNode(a, b *dom.Node) bool { return a == b || a != nil && b != nil && a.Key == b.Key }

// pdfLines returns the text of the PDF that the tab shows. The browser's viewer
// does not give its file away, so the page fetches it, from the cache if it can.
func (i *inspector) pdfLines(ctx context.Context) ([]string, error) {
	const largestMB, patience = 32, 20 * time.Second
	const prefix = "this is a PDF whose text is not available: "
	fetched, err := callOn[struct {
		Data     string
		Status   int
		TooLarge bool
	}](ctx, i.sender, i.before.Main.Root, "pdf", largestMB<<20)
	if err != nil {
		return nil, err
	}
	file, err := base64.StdEncoding.DecodeString(fetched.Data)
	switch {
	case fetched.TooLarge:
		return nil, page.Missf(prefix+"it is larger than %d MB; scroll and take screenshots instead", largestMB)
	case fetched.Status != 0:
		return nil, page.Missf(prefix+"its server answered HTTP %d when asked for it again; take a screenshot instead", fetched.Status)
	case err != nil || len(file) == 0:
		return nil, session.Miss(prefix + "it could not be fetched again; take a screenshot instead")
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lines, err := pdftext.Lines(limited, file)
	switch {
	case errors.Is(err, pdftext.ErrUnreadable):
		return nil, page.Missf(prefix+"%v; take a screenshot instead", err)
	case err != nil && ctx.Err() == nil:
		return nil, page.Missf(prefix+"reading it took more than %s; take a screenshot instead", patience)
	}
	return lines, err
}
