// Package foreign builds a run from another tool's recording: one line of
// steps, with passwords masked and images that may be missing.
package foreign

import (
	"errors"
	"fmt"
	"image"
	"math"
	"time"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/session"
)

// The bounds on the passwords that are also searched for in other text.
const (
	maxPasswords      = 200
	maxPasswordLength = 500
)

// UnknownAction is the result line of a step whose kind tabstep does not have.
const UnknownAction = "tabstep has no such action; it is shown as it was recorded."

// Builder collects a run. The zero value is ready.
type Builder struct {
	Run      session.Run
	Events   []session.Event
	Requests []Request

	steps     []*session.Step
	shots     []Shot
	turns     []*session.Turn
	passwords []session.Secret
}

// AddShot returns the id of a new frame.
func (b *Builder) AddShot(shot Shot) session.FrameID {
	shot.ID = session.FrameID(len(b.shots) + 1)
	b.shots = append(b.shots, shot)
	return shot.ID
}

// AddTurn returns the id of a new turn.
func (b *Builder) AddTurn(turn session.Turn) session.TurnID {
	turn.ID = session.TurnID(len(b.turns) + 1)
	b.turns = append(b.turns, &turn)
	return turn.ID
}

// AddStep appends step, which may be changed until Finish.
func (b *Builder) AddStep(step *session.Step) {
	step.Parent, step.ID = session.StepID(len(b.steps)), session.StepID(len(b.steps)+1)
	step.DecidedBy = session.ByAuto
	b.steps = append(b.steps, step)
}

// Password returns what stands for text that was typed into a password field.
// Finish masks the text wherever else it occurs.
func (b *Builder) Password(text string) string {
	if text == "" {
		return ""
	}
	for _, known := range b.passwords {
		if known.Value == text {
			return "{{" + known.Name + "}}"
		}
	}
	if len(b.passwords) == maxPasswords || len(text) > maxPasswordLength {
		return "{{PASSWORD}}"
	}
	name := fmt.Sprintf("PASSWORD_%d", len(b.passwords)+1)
	b.passwords = append(b.passwords, session.Secret{Name: name, Value: text, Typed: true})
	return "{{" + name + "}}"
}

// Finish measures what each step changed, and masks the run. It decodes every
// image to do so but keeps none, so memory does not grow with the recording.
func (b *Builder) Finish() (*intake.Run, error) {
	if len(b.steps) > intake.MaxSteps {
		return nil, fmt.Errorf("it has more than %d steps", intake.MaxSteps)
	}
	if err := b.measure(); err != nil {
		return nil, err
	}
	if len(b.steps) > 0 {
		b.Run.Opening = b.steps[0].Before
	}
	mask := session.NewMask(b.passwords)
	run := &intake.Run{Run: mask.Run(b.Run)}
	for _, step := range b.steps {
		run.Steps = append(run.Steps, mask.Step(step))
	}
	for _, event := range b.Events {
		run.Events = append(run.Events, mask.Event(event))
	}
	run.Frames, run.Tape = loaders(b.shots, mask), tapeLoaders(b.Requests, mask)
	for _, turn := range b.turns {
		run.Turns = append(run.Turns, func() (*session.Turn, error) { return mask.Turn(turn), nil })
	}
	return run, nil
}

func (b *Builder) measure() error {
	var lastID session.FrameID
	var last *session.Picture
	picture := func(id session.FrameID) (*session.Picture, error) {
		if id == 0 {
			return nil, nil
		}
		var err error
		if id != lastID {
			lastID = id
			last, err = b.shots[id-1].decode()
			b.fitRun(b.shots[id-1].Viewport, last)
		}
		return last, err
	}
	for _, step := range b.steps {
		before, beforeErr := picture(step.Before)
		after, afterErr := picture(step.After)
		for _, err := range []error{beforeErr, afterErr} {
			if errors.Is(err, intake.ErrImageTooLarge) {
				return fmt.Errorf("step %d: %w", step.ID, err)
			}
		}
		step.Changed = session.Changed(before, after)
	}
	return nil
}

// fitRun makes the run's size that of its widest frame.
func (b *Builder) fitRun(size image.Point, picture *session.Picture) {
	if !plausible(size) && picture != nil {
		if pixels, err := picture.Pixels(); err == nil {
			size = pixels.Rect.Size()
		}
	}
	if size.X >= b.Run.Width && size.Y > 0 && max(size.X, size.Y) <= intake.MaxImageSide {
		b.Run.Width, b.Run.Height = size.X, size.Y
	}
}

// Time converts milliseconds since 1970. What cannot be a recording's time is the zero time.
func Time(milliseconds float64) time.Time {
	const year2000, year3000 = 946684800e3, 32503680000e3
	if !(milliseconds >= year2000 && milliseconds < year3000) {
		return time.Time{}
	}
	return time.UnixMicro(int64(milliseconds * 1000)).UTC()
}

// Pixel rounds a coordinate, keeping it within what a box may hold.
func Pixel(value float64) int {
	if math.IsNaN(value) {
		return 0
	}
	return int(math.Round(max(-1e6, min(value, 1e6))))
}
