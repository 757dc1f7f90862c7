package webuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tabstep/tabstep/session"
)

// answer carries out a call whose turn it is.
func (s *Server) answer(ctx context.Context, c *call) answer {
	command, err := s.command(c)
	if err != nil {
		return refusal(err)
	}
	if s.currentRun() == nil && c.Command == "close" {
		return answer{text: "There is no run to close."}
	}
	if s.currentRun() == nil && c.Command == "wait" {
		return refusal(fmt.Errorf("no action with the id %q is pending", c.ID))
	}
	r, err := s.ensureRun(c.clientName())
	if err != nil {
		return refusal(err)
	}
	if err := r.nameTask(ctx, c); err != nil {
		return refusal(err)
	}
	var reply answer
	if r.ended() && c.Command != "wait" && c.Command != "close" {
		reply = refusal(errors.New("not executed"))
	} else if reply, err = command(ctx, r, c); err != nil {
		reply = refusal(err)
	}
	if ctx.Err() != nil {
		return reply // Nobody reads it, so the updates stay untold for the next call.
	}
	now := r.now()
	footer := describeHalt(now)
	if now.ended {
		if !r.wasQuit() {
			s.setRun(nil)
			footer = paragraphs(footer, "The next call starts a new run in a fresh browser.")
		}
	}
	reply.text = paragraphs(reply.text, r.updates(now), footer)
	return reply
}

// maxTask is the longest task that a caller may name, in characters.
const maxTask = 2000

// nameTask records the call's task, if it has a new one.
func (r *servedRun) nameTask(ctx context.Context, c *call) error {
	task := strings.TrimSpace(c.Task)
	if task == "" {
		return nil
	}
	now, err := r.until(ctx, c.timeout, func(now *runView) bool { return !now.Started.IsZero() })
	if err != nil || now.ended || now.Task == task {
		return err
	}
	return r.run.SetTask(task)
}

type command func(ctx context.Context, r *servedRun, c *call) (answer, error)

// command checks a call before anything is started for it.
func (s *Server) command(c *call) (command, error) {
	if utf8.RuneCountInString(c.Task) > maxTask {
		return nil, fmt.Errorf(`"task" is over %d characters; name it in a line`, maxTask)
	}
	switch c.Command {
	case "observe":
		return s.observe, nil
	case "act":
		_, err := c.action()
		return s.act, err
	case "verify":
		return s.verify, need(c.Text != "" || c.URL != "", `verify needs "text" or "url"`)
	case "wait":
		return s.wait, nil
	case "list_pages":
		return s.listPages, nil
	case "bind":
		return s.bind, need(c.Page != "" || c.Backend != "", `bind needs a token from list_pages in "page"`)
	case "close":
		return s.close, nil
	}
	return nil, fmt.Errorf(`unknown command %q; use observe, act, verify, wait, list_pages, bind or close, as in %s`, c.Command, actExample)
}

func need(met bool, otherwise string) error {
	if met {
		return nil
	}
	return errors.New(otherwise)
}

// useBackend fixes the run's backend at the first bind, explicit or not.
func (s *Server) useBackend(ctx context.Context, r *servedRun, c *call) error {
	settled := r.backend
	if s.options.Fixed {
		settled = s.options.Backend
	}
	if settled != "" && c.Backend != "" && c.Backend != settled {
		return fmt.Errorf("this run uses the %s backend for its whole life and cannot change to %s", settled, c.Backend)
	}
	if r.backend != "" {
		return nil
	}
	name := cmp.Or(c.Backend, s.options.Backend)
	if err := r.run.UseBackend(ctx, name); err != nil {
		return fmt.Errorf("the %s backend could not be started: %w", name, err)
	}
	r.backend = name
	return nil
}

func (s *Server) observe(ctx context.Context, r *servedRun, c *call) (answer, error) {
	if err := s.useBackend(ctx, r, c); err != nil {
		return answer{}, err
	}
	kind := session.ReadPage
	if c.Screenshot {
		kind = session.Screenshot
	}
	return s.look(ctx, r, c, kind, func(_ context.Context, frame *session.Frame) (answer, error) {
		r.shown = frame
		reply := answer{text: paragraphs(describePage(frame), r.tokens.announce(frame)), failed: boundTab(frame) == "" && len(frame.Tabs) > 0}
		return reply, attachPicture(&reply, frame, c.Screenshot)
	})
}

// look shows the page as it is now, by a passive step. While the session takes
// no steps of the caller's, it shows the newest frame instead.
func (s *Server) look(ctx context.Context, r *servedRun, c *call, kind session.Kind, show func(context.Context, *session.Frame) (answer, error)) (answer, error) {
	earlier := r.concludeOpen(ctx)
	showNewest := func(ctx context.Context, now *runView) (answer, error) {
		if now.ended {
			return answer{}, errors.New("there is no page to show")
		}
		frame, err := r.frame(ctx, now.Frame)
		if frame == nil {
			return answer{}, cmp.Or(err, errors.New("there is no page to show yet"))
		}
		return show(ctx, frame)
	}
	var reply answer
	var err error
	if now := r.now(); r.open != nil || now.halted() {
		reply, err = showNewest(ctx, now)
		if r.open != nil {
			earlier = fmt.Sprintf("Action %s is still pending; wait for it.", r.open.ID)
		}
	} else {
		reply, err = s.follow(ctx, r, c, r.propose(session.Action{Kind: kind}, func(ctx context.Context, _ *job, now *runView) (answer, error) {
			return showNewest(ctx, now)
		}))
	}
	if err != nil {
		reply = refusal(err)
	}
	reply.text = paragraphs(earlier, reply.text)
	return reply, nil
}

func (s *Server) act(ctx context.Context, r *servedRun, c *call) (answer, error) {
	action, err := c.action()
	if err != nil {
		return answer{}, err
	}
	switch {
	case action.Kind == session.ListTabs:
		return s.listPages(ctx, r, c)
	case action.Kind == session.SwitchTab:
		return answer{}, errors.New("use list_pages and bind to act on another page")
	case action.Tab != "":
		return answer{}, errors.New(`every action goes to the bound page: leave "tab" out, and use bind to change pages`)
	}
	if err := s.useBackend(ctx, r, c); err != nil {
		return answer{}, err
	}
	return s.perform(ctx, r, c, action, r.reportAction(c.Screenshot))
}

func (s *Server) wait(ctx context.Context, r *servedRun, c *call) (answer, error) {
	switch {
	case r.open != nil && (c.ID == r.open.ID || c.ID == ""):
		if c.Withdraw {
			r.open.Withdraw("you took it back")
		}
		return s.follow(ctx, r, c, r.open)
	case c.ID != "" && c.ID == r.lastID:
		return r.last, nil
	case r.open != nil:
		return answer{}, fmt.Errorf("no action with the id %q is pending; %s is", c.ID, r.open.ID)
	}
	return answer{}, fmt.Errorf(`no action with the id %q is pending; to let time pass, act with {"action":"wait","value":"2"}`, c.ID)
}

func (s *Server) close(ctx context.Context, r *servedRun, _ *call) (answer, error) {
	// A new run would be a way around the stop, and the operator may want this page.
	if now := r.now(); !now.ended && (now.State == session.StateStopped || now.State == session.StateRewinding) {
		return answer{}, fmt.Errorf("not closed: only the operator can end a run that is %s", now.State)
	}
	if r.ended() {
		return answer{}, nil
	}
	if err := r.finish(context.WithoutCancel(ctx)); err != nil {
		return answer{}, err
	}
	return answer{text: "Closed. `tabstep replay " + r.now().ID + "` shows the recording."}, nil
}
