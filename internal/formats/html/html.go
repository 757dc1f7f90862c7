// Package html exports a run as one self-contained page. The page can be read
// without scripts, loads nothing, and runs no script but its own.
package html

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/tabstep/tabstep/internal/outcome"
	"github.com/tabstep/tabstep/internal/prompt"
	"github.com/tabstep/tabstep/internal/traffic"
	"github.com/tabstep/tabstep/session"
)

var (
	//go:embed page.html
	pageTemplates string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// head is what the page's top is drawn from.
type head struct {
	*session.Recording
	Policy string
	Style  template.CSS
	Script template.JS
	// Kept holds the steps of the exported path; the others were rewound.
	Kept map[session.StepID]bool
	// Outline holds each branch's own steps.
	Outline [][]*session.Step
	// First is the step to open at, and Trouble has each step's HTTP error or uncaught exception.
	First   session.StepID
	Trouble map[session.StepID]string
	// Verdict is the summary without the failed checks, which stand above it.
	Verdict string
}

// card is what one step is drawn from. Step is nil for the opening page.
type card struct {
	*session.Step
	Shots   []shot
	Events  []session.Event
	Trouble string
	// Repeats is set if the step's result is the failed checks that the page's top gives.
	Repeats  bool
	Requests []request
	Turn     *session.Turn
	// SystemIn is the step whose card has the same system text as Turn, or 0.
	SystemIn session.StepID
}

// shot is a frame on a card. Image is the id of its picture on the page, or 0.
type shot struct {
	Label, URL, Problem  string
	Dialog               *session.PageDialog
	Image, Width, Height int
	Outline              *session.Box
}

// Report says how a page is written.
type Report struct {
	// Bodies includes every body, and not only those of failed requests.
	Bodies bool
}

// Write writes every step of the run, and shows those that are not on path as rewound.
func (r Report) Write(ctx context.Context, out io.Writer, run *session.Recording, path []*session.Step, reader session.Reader, _ func(string)) error {
	templates, err := template.New("").Funcs(wording()).Parse(pageTemplates)
	if err != nil {
		return err
	}
	top := head{
		Recording: run, Style: template.CSS(style), Script: template.JS(script), Kept: map[session.StepID]bool{},
		Policy:  "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; style-src " + allow(style) + "; script-src " + allow(script),
		Outline: make([][]*session.Step, max(len(run.Branches), 1)),
		First:   cmp.Or(outcome.FailedStep(run), 1), Trouble: outcome.Problems(run), Verdict: outcome.Summary(run),
	}
	for _, step := range path {
		top.Kept[step.ID] = true
	}
	for _, step := range run.Steps {
		branch := min(max(int(step.Branch), 1), len(top.Outline))
		top.Outline[branch-1] = append(top.Outline[branch-1], step)
	}
	if err := templates.ExecuteTemplate(out, "top", top); err != nil {
		return err
	}
	page := writer{
		Report: r, run: run, reader: reader, trouble: top.Trouble, log: traffic.NewLog(reader),
		shots: map[session.FrameID]shot{}, pictures: newPictureWriter(out), systemTexts: map[string]session.StepID{},
	}
	for _, step := range append([]*session.Step{nil}, run.Steps...) {
		card, err := page.card(ctx, step)
		if err == nil {
			err = templates.ExecuteTemplate(out, "card", card)
		}
		if err != nil {
			return err
		}
	}
	return templates.ExecuteTemplate(out, "bottom", top)
}

// allow returns the source that lets one inline script or style through a content security policy.
func allow(inline string) string {
	digest := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

type writer struct {
	Report
	log     *traffic.Log
	trouble map[session.StepID]string
	// systemTexts has the step that each was first written with.
	systemTexts map[string]session.StepID
	run         *session.Recording
	reader      session.Reader
	shots       map[session.FrameID]shot
	pictures    *pictureWriter
}

// card loads what a step shows, and writes those of its pictures that the page does not have yet.
func (w *writer) card(ctx context.Context, step *session.Step) (card, error) {
	made, facts := card{Step: step}, step
	if step == nil {
		facts = &session.Step{After: w.run.Opening}
	}
	for i, id := range []session.FrameID{facts.Before, facts.After} {
		if id == 0 {
			continue
		}
		shot, err := w.shot(ctx, id)
		if err != nil {
			return made, err
		}
		if shot.Label = "after"; i == 0 {
			shot.Label = "before"
		}
		if i == 0 && facts.Target != nil && !facts.Target.Box.Rect().Empty() {
			shot.Outline = &facts.Target.Box
		}
		made.Shots = append(made.Shots, shot)
	}
	var err error
	if parent := w.run.Step(facts.Parent); facts.Turn != 0 && (parent == nil || parent.Turn != facts.Turn) {
		if made.Turn, err = prompt.Load(ctx, w.reader, facts.Turn); err != nil {
			return made, err
		}
		if sent := made.Turn.Sent; len(sent) > 0 && sent[0].Role == prompt.System {
			made.SystemIn = w.systemTexts[sent[0].Text]
			w.systemTexts[sent[0].Text] = cmp.Or(made.SystemIn, facts.ID)
		}
	}
	requests, err := w.log.OfStep(ctx, facts.ID)
	if err != nil {
		return made, err
	}
	for _, each := range requests {
		made.Requests = append(made.Requests, newRequest(each, w.Bodies))
	}
	made.Trouble, made.Repeats = w.trouble[facts.ID], outcome.RepeatsChecks(w.run, facts)
	made.Events, err = w.reader.Events(ctx, facts.ID)
	return made, err
}

func (w *writer) shot(ctx context.Context, id session.FrameID) (shot, error) {
	if known, found := w.shots[id]; found {
		return known, nil
	}
	frame, err := w.reader.Frame(ctx, id)
	if err != nil {
		return shot{}, err
	}
	made := shot{URL: frame.URL, Problem: frame.Problem, Dialog: frame.Dialog}
	if frame.Picture != nil {
		err = w.addPicture(&made, frame.Picture)
	}
	w.shots[id] = made
	return made, err
}

func (w *writer) addPicture(to *shot, picture *session.Picture) (err error) {
	pixels, damage := picture.Pixels()
	if damage != nil || pixels.Rect.Empty() {
		to.Problem = "The image is damaged."
		return nil
	}
	to.Width, to.Height = pixels.Rect.Dx(), pixels.Rect.Dy()
	to.Image, err = w.pictures.write(picture, pixels)
	return err
}
