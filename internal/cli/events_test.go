package cli

import (
	"fmt"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestTheEventStreamMissesNoStepHoweverManySnapshotsItSkips(t *testing.T) {
	var run session.Snapshot
	run.Branches = []session.Branch{{ID: 1}, {ID: 2}, {ID: 3}}
	run.Steps = []*session.Step{
		{ID: 1, Branch: 1, Status: session.OK}, {ID: 2, Branch: 3, Status: session.Vetoed}, {ID: 3, Branch: 3, Status: session.Running},
	}
	var stream eventStream
	tell := func(ended bool) (told []string) {
		for _, e := range stream.events(run, ended) {
			told = append(told, e.Event)
		}
		return told
	}
	if got := fmt.Sprint(tell(false), tell(false), tell(true)); got != "[start step branch branch step] [] [end]" {
		t.Errorf("told %s", got)
	}
}
