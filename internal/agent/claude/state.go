package claude

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/safetext"
	"github.com/tabstep/tabstep/session"
)

// The API's bounds on a browser_state block.
const (
	maxTabs         = 100
	maxStateChanges = 200
	maxStateText    = 4096
)

type tab struct {
	ID     string `json:"tab_id"`
	Title  string `json:"title"`
	URL    string `json:"url"`
	Active bool   `json:"active,omitempty"`
}

type stateChange struct {
	Type       string  `json:"type"`
	TabID      string  `json:"tab_id,omitempty"`
	DownloadID string  `json:"download_id,omitempty"`
	URL        *string `json:"url,omitempty"`
	// Path is the file's name alone: the folder is no business of the model's.
	Path string `json:"path,omitempty"`
	Size int64  `json:"size_bytes,omitempty"`
}

// state returns the browser_state block for a step that succeeded.
func (r *report) state(ctx context.Context, step *session.Step, after *session.Frame) (block, error) {
	before, err := r.frame(ctx, step.Before)
	if err != nil {
		return block{}, err
	}
	state := block{Type: "browser_state", Tabs: tabsOf(after)}
	known := tabsOf(before)
	for _, each := range state.Tabs {
		opened := !slices.ContainsFunc(known, func(old tab) bool { return old.ID == each.ID })
		if step.Action.Kind == session.NewTab { // which must name the active tab, and no other
			opened = each.Active
		}
		if opened {
			state.StateChanges = append(state.StateChanges, stateChange{Type: "tab_opened", TabID: each.ID})
		}
	}
	state.StateChanges = append(state.StateChanges, llm.Last(r.downloads, maxStateChanges-maxTabs)...)
	r.downloads = nil
	return state, nil
}

// tabsOf lists a frame's tabs with exactly one active, whatever the backend reported.
func tabsOf(frame *session.Frame) []tab {
	open := frame.Tabs
	if len(open) == 0 {
		open = []session.Tab{{ID: "page", URL: frame.URL, Title: frame.Title}}
	}
	active := max(0, slices.IndexFunc(open, func(each session.Tab) bool { return each.Active }))
	var tabs []tab
	for i, each := range open {
		if i == active || i < maxTabs-1 {
			tabs = append(tabs, tab{ID: stateText(each.ID), Title: stateText(each.Title), URL: stateText(each.URL), Active: i == active})
		}
	}
	return tabs
}

// collectDownloads keeps the latest state of each download until a block can carry it.
func (r *report) collectDownloads(ctx context.Context, step *session.Step) error {
	if !r.setup.browserState || step.Started.IsZero() {
		return nil
	}
	events, err := r.situation.Reader.Events(ctx, step.ID)
	for _, event := range events {
		download := event.Download
		if download == nil || !slices.Contains([]string{"started", "completed", "failed"}, download.State) {
			continue
		}
		change := stateChange{
			Type: "download_" + download.State, DownloadID: cmp.Or(stateText(download.ID), "download"), URL: new(stateText(event.URL)),
		}
		if download.State == "completed" {
			change.Path, change.Size = stateText(download.Name), download.Size
		}
		r.downloads = append(slices.DeleteFunc(r.downloads, func(old stateChange) bool { return old.DownloadID == change.DownloadID }), change)
	}
	return err
}

// stateText makes a page's text fit for the block. One control character in a
// title would otherwise fail this request and every later one.
func stateText(text string) string {
	pieces := strings.FieldsFunc(strings.ToValidUTF8(text, "\ufffd"), safetext.Unsafe)
	return llm.Clip(strings.TrimSpace(strings.Join(pieces, " ")), maxStateText-1)
}
