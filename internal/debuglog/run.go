package debuglog

import (
	"context"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/tabstep/tabstep/session"
)

// Recorder returns a recorder that logs each change as inner stores it: steps,
// model calls, what the gate let out or refused, new branches and the outcome.
func Recorder(inner session.Recorder, log *slog.Logger) session.Recorder {
	if !log.Enabled(context.Background(), slog.LevelInfo) {
		return inner
	}
	return loggedRecorder{inner, log}
}

type loggedRecorder struct {
	session.Recorder
	log *slog.Logger
}

// slowCommit is how long a commit may take before that is worth a line.
const slowCommit = 250 * time.Millisecond

func (r loggedRecorder) Commit(ctx context.Context, change session.Change) error {
	began := time.Now()
	err := r.Recorder.Commit(ctx, change)
	if took := time.Since(began); err != nil || took > slowCommit {
		r.log.Warn("commit", "took", took, "error", err)
	}
	for _, secret := range change.Secrets {
		r.log.Info("secret", "name", secret.Name)
	}
	for _, event := range change.Events {
		r.logEvent(event)
	}
	for _, turn := range change.Turns {
		r.log.Info("model call", "turn", turn.ID, "model", turn.Model, "took", turn.Latency, "tokens", turn.Usage.Tokens(), "actions", len(turn.Proposals))
	}
	for _, branch := range change.Branches {
		r.log.Info("branch", "branch", branch.ID, "from_step", branch.ForkStep, "fidelity", branch.Fidelity, "differences", unquoted(strings.Join(branch.Differences, "; ")))
	}
	for _, step := range change.Steps {
		r.logStep(step)
	}
	return err
}

var quoted = regexp.MustCompile(`(?s)".*"`)

// unquoted leaves out what a sentence quotes: a page's text, or text that was typed.
func unquoted(text string) string { return quoted.ReplaceAllString(text, `"…"`) }

func (r loggedRecorder) logStep(step *session.Step) {
	log := r.log.With("step", step.ID, "action", step.Action.Kind, "status", step.Status, "by", step.DecidedBy, "risk", step.Risk, "url", step.URL)
	if step.Target != nil {
		log = log.With("target", step.Target.Role)
	}
	if !step.Started.IsZero() && !step.Ended.IsZero() {
		log = log.With("took", step.Ended.Sub(step.Started))
	}
	// The result of a step that the operator decided may repeat their note.
	if step.Status == session.Failed || step.Status == session.Blocked || step.Status == session.Unknown {
		log = log.With("result", withoutNote(unquoted(step.Result)))
	}
	log.Info("step")
}

func withoutNote(text string) string {
	text, _, _ = strings.Cut(text, "Their note:")
	return text
}

func (r loggedRecorder) logEvent(event session.Event) {
	log := r.log.With("step", event.Step, "method", event.Method, "url", event.URL)
	switch event.Kind {
	case session.EventWrite:
		log.Info("write sent")
	case session.EventRefused:
		log.Info("request refused", "why", withoutNote(event.Text))
	case session.EventRequest:
		if event.Text != "" { // it failed, or passed the gate unasked
			log.Debug("request", "status", event.Status, "note", event.Text)
		}
	case session.EventOperator:
		verb, _, _ := strings.Cut(event.Text, " ")
		log.Info("operator", "did", strings.TrimSuffix(verb, ":"))
	case session.EventNotice:
		log.Warn("notice", "text", event.Text)
	}
}

// Follow logs a live run's states, what waits and the progress of rewinds, until
// the run is over or ended closes. A state that lasts only a moment may be missed.
func Follow(run session.Controller, ended <-chan struct{}, log *slog.Logger) {
	if !log.Enabled(context.Background(), slog.LevelInfo) {
		return
	}
	var was session.Snapshot
	for asked := map[string]bool{}; ; {
		now, changed := run.Snapshot()
		if !now.Live {
			return
		}
		if now.State != was.State || now.Notice != was.Notice {
			log.Debug("state", "state", now.State, "notice", now.Notice)
		}
		for _, pending := range now.Queue {
			if !asked[pending.ID] {
				asked[pending.ID] = true
				logPending(log, pending)
			}
		}
		if rewind := now.Rewind; rewind != nil && rewind != was.Rewind {
			log.Debug("rewind", "to_step", rewind.Step, "done", rewind.Done, "of", rewind.Total, "fidelity", rewind.Comparison.Fidelity)
		}
		select {
		case <-changed:
			was = now
		case <-ended:
			return
		}
	}
}

func logPending(log *slog.Logger, pending session.Pending) {
	if write := pending.Write; write != nil {
		log = log.With("method", write.Method, "url", write.URL)
	}
	log.Info("waiting", "id", pending.ID, "kind", pending.Kind, "step", pending.Step, "background", pending.Background)
}
