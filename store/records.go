package store

import (
	"github.com/tabstep/tabstep/internal/schema"
	"github.com/tabstep/tabstep/session"
)

func runTable() table[session.Run] {
	return table[session.Run]{"runs", `id, task, status, url, agent, backend, width, height, started_at, ended_at,
		opening_frame, branch, summary, checks, input_tokens, output_tokens, cost_usd, cost_is_upper_bound, tape_gaps, tape_status, allow, deny, browser`,
		func(r *session.Run) []any {
			return []any{
				&r.ID, &r.Task, (*string)(&r.Status), &r.URL, &r.Agent, &r.Backend, integer(&r.Width), integer(&r.Height),
				timeColumn{&r.Started}, timeColumn{&r.Ended}, integer(&r.Opening), integer(&r.Branch), &r.Summary,
				jsonColumn{&r.Checks}, &r.Usage.InputTokens, &r.Usage.OutputTokens, &r.Usage.Cost, &r.Usage.CostIsUpperBound, &r.TapeGaps, (*string)(&r.TapeStatus),
				jsonColumn{&r.Allow}, jsonColumn{&r.Deny}, jsonColumn{&r.Browser},
			}
		}}
}

// runCounts are the numbers of a run's steps and branches.
const runCounts = `(SELECT max(id) FROM steps WHERE run_id = runs.id), (SELECT max(id) FROM branches WHERE run_id = runs.id)`

func listTable() table[session.ListedRun] {
	runs := runTable()
	return table[session.ListedRun]{runs.name, runs.columns + `, ` + runCounts + `, imported_at`,
		func(s *session.ListedRun) []any {
			return append(runs.fields(&s.Run), integer(&s.Steps), integer(&s.Branches), timeColumn{&s.Imported})
		}}
}

func branchTable() table[session.Branch] {
	return table[session.Branch]{"branches",
		`id, fork_step, opening_frame, fidelity, checked, differences, differed_at, recorded_frame, rebuilt_frame,
		continues, task, expects, settings, status, summary, agent, checks, input_tokens, output_tokens, cost_usd, cost_is_upper_bound,
		started_at, ended_at, notes`,
		func(b *session.Branch) []any {
			return []any{
				integer(&b.ID), integer(&b.ForkStep), integer(&b.Opening), (*string)(&b.Fidelity), jsonColumn{&b.Checked},
				jsonColumn{&b.Differences}, integer(&b.DifferedAt), integer(&b.Recorded), integer(&b.Rebuilt),
				integer(&b.Continues), &b.Task, jsonColumn{&b.Expects}, jsonColumn{&b.Settings},
				(*string)(&b.Status), &b.Summary, &b.Agent, jsonColumn{&b.Checks},
				&b.Usage.InputTokens, &b.Usage.OutputTokens, &b.Usage.Cost, &b.Usage.CostIsUpperBound,
				timeColumn{&b.Started}, timeColumn{&b.Ended}, jsonColumn{&b.Notes},
			}
		}}
}

// stepRow is a step and the revision of its run that wrote it.
type stepRow struct {
	session.Step
	revision int
}

func stepTable() table[stepRow] {
	return table[stepRow]{"steps", `id, parent, branch, turn, call, manual, instructions, action, reason, proposed,
		element, risk, status, decided_by, note, result, changed, url, before_frame, after_frame,
		input_tokens, output_tokens, cost_usd, cost_is_upper_bound, created_at, started_at, ended_at, held_ns, revision`,
		func(s *stepRow) []any {
			return []any{
				integer(&s.ID), integer(&s.Parent), integer(&s.Branch), integer(&s.Turn), &s.Call, &s.Manual,
				jsonColumn{&s.Instructions}, jsonColumn{&s.Action}, &s.Reason, jsonColumn{&s.Proposed},
				jsonColumn{&s.Target}, &s.Risk, (*string)(&s.Status), (*string)(&s.DecidedBy), &s.Note, &s.Result,
				&s.Changed, &s.URL, integer(&s.Before), integer(&s.After),
				&s.Usage.InputTokens, &s.Usage.OutputTokens, &s.Usage.Cost, &s.Usage.CostIsUpperBound,
				timeColumn{&s.Created}, timeColumn{&s.Started}, timeColumn{&s.Ended}, integer(&s.Held), integer(&s.revision),
			}
		}}
}

func eventTable() table[session.Event] {
	return table[session.Event]{"events", `kind, step, branch, at, text, method, url, status, mime, duration_ns, download, level`,
		func(e *session.Event) []any {
			return []any{
				(*string)(&e.Kind), integer(&e.Step), integer(&e.Branch), timeColumn{&e.At}, &e.Text, &e.Method, &e.URL,
				integer(&e.Status), &e.MIME, integer(&e.Duration), jsonColumn{&e.Download}, (*string)(&e.Level),
			}
		}}
}

func frameTable() table[schema.Frame] {
	return table[schema.Frame]{"frames", `id, at, url, title, page, picture, new_text`, func(f *schema.Frame) []any {
		return []any{integer(&f.ID), timeColumn{&f.At}, &f.URL, &f.Title, &f.Page, &f.Picture, &f.NewText}
	}}
}

func turnTable() table[schema.Turn] {
	return table[schema.Turn]{"turns",
		`id, frame, at, latency_ns, model, reply, checklist, input_tokens, output_tokens, cost_usd, cost_is_upper_bound, sent, wire, images`,
		func(t *schema.Turn) []any {
			return []any{
				integer(&t.ID), integer(&t.Frame), timeColumn{&t.At}, integer(&t.Latency), &t.Model, &t.Reply, &t.Checklist,
				&t.Usage.InputTokens, &t.Usage.OutputTokens, &t.Usage.Cost, &t.Usage.CostIsUpperBound, &t.Sent, &t.Wire, jsonColumn{&t.Images},
			}
		}}
}

func tapeTable() table[schema.TapeEntry] {
	return table[schema.TapeEntry]{"tape", `step, branch, at, media, meta, body`, func(e *schema.TapeEntry) []any {
		return []any{integer(&e.Step), integer(&e.Branch), timeColumn{&e.At}, &e.Media, &e.Meta, &e.Body}
	}}
}

func blobTable() table[schema.Blob] {
	return table[schema.Blob]{"blobs", `hash, encoding, base, data`, func(b *schema.Blob) []any {
		return []any{&b.Hash, &b.Encoding, &b.Base, &b.Data}
	}}
}
