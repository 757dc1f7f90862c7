package claude

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/session"
)

const (
	pixelsPerNotch = 100
	defaultNotches = 3
	maxRepeat      = 100
)

// sharedInput is the fields that both toolsets have.
type sharedInput struct {
	Text            string    `json:"text"`
	Region          []float64 `json:"region"`
	Duration        *float64  `json:"duration"`
	Repeat          *int      `json:"repeat"`
	ScrollDirection string    `json:"scroll_direction"`
	ScrollAmount    *float64  `json:"scroll_amount"`
}

// limits are a toolset's bounds.
type limits struct{ seconds, notches float64 }

// kindOf returns the kind for a member, most of which have its name.
func kindOf(member string) session.Kind {
	switch member {
	case "left_click":
		return session.Click
	case "key":
		return session.Press
	case "cursor_position":
		return session.Screenshot // passive; the agent itself answers with the position
	}
	return session.Kind(member)
}

func isClick(kind session.Kind) bool { return strings.HasSuffix(string(kind), "click") }

// fillShared sets what an action takes from the shared fields.
func fillShared(pointer *computer.Pointer, action *session.Action, input sharedInput, bounds limits) (err error) {
	switch action.Kind {
	case session.Type, session.Press, session.HoldKey, session.JavaScript:
		if action.Value = input.Text; input.Text == "" {
			return errors.New(`"text" is required`)
		}
	}
	switch action.Kind {
	case session.Press:
		if input.Repeat != nil {
			if action.Repeat = *input.Repeat; action.Repeat < 1 || action.Repeat > maxRepeat {
				return fmt.Errorf(`"repeat" must be 1 to %d`, maxRepeat)
			}
		}
	case session.HoldKey:
		action.Duration, err = seconds(input.Duration, bounds.seconds)
	case session.Wait:
		var duration float64
		duration, err = seconds(input.Duration, bounds.seconds)
		action.Value = strconv.FormatFloat(duration, 'f', -1, 64)
	case session.Scroll:
		notches := float64(defaultNotches)
		if input.ScrollAmount != nil {
			notches = *input.ScrollAmount
		}
		if input.ScrollDirection == "" || notches < 1 || notches > bounds.notches {
			return fmt.Errorf(`"scroll_direction" is required, and "scroll_amount" must be 1 to %g`, bounds.notches)
		}
		action.Direction, action.Value = input.ScrollDirection, strconv.Itoa(int(notches*pixelsPerNotch))
	case session.Zoom:
		action.Region, err = pointer.Region(input.Region)
	}
	return err
}

func seconds(duration *float64, most float64) (float64, error) {
	if duration == nil || *duration < 0 || *duration > most {
		return 0, fmt.Errorf(`"duration" is required, and must be 0 to %g seconds`, most)
	}
	return *duration, nil
}
