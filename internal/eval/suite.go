// Package eval runs a suite of tasks unattended, and reports how they went and
// what got worse.
package eval

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/session"
)

// Suite is a list of tasks with names of their own.
type Suite struct {
	Name  string
	Tasks []Task
}

// Task is one [[task]] of a suite.
type Task struct {
	Name string
	// URL may start with [DemoScheme].
	URL  string
	Task string
	// At most one of Script, Model and Command is set.
	Script *agent.Script
	Model  string
	// Command is a program with its arguments, as for tabstep exec. It runs in Dir.
	Command []string

	Sites []string
	// Allow is nil if the task has no such list.
	Allow    []string
	Checks   []session.Check
	MaxSteps int

	SetupJS, TaskJS string
	// Setup and Teardown are shell commands around each attempt. They run in Dir, the suite's folder.
	Setup, Teardown, Dir string
}

// DemoScheme starts the URL of a page of the built-in shop, as in demo:/cart.
const DemoScheme = "demo:"

// Load reads a suite file with its scripts. An error is the user's to fix.
func Load(path string) (*Suite, error) {
	text, err := textfile.Load("suite", path)
	if err != nil {
		return nil, err
	}
	return Parse(path, []byte(text))
}

// Parse reads a suite. Its scripts are looked for beside path.
func Parse(path string, data []byte) (*Suite, error) {
	tasks, err := parseTasks(data, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Suite{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Tasks: tasks}, nil
}

// Prepare runs setup_js and task_js in the page that was just opened, and
// returns the task that the latter states. It fits [session.Config].
func (t Task) Prepare(ctx context.Context, screen session.Screen) (string, error) {
	if _, err := evaluate(ctx, screen, "setup_js", t.SetupJS); err != nil {
		return "", err
	}
	stated, err := evaluate(ctx, screen, "task_js", t.TaskJS)
	if err != nil || t.TaskJS == "" {
		return "", err
	}
	if stated == "" || stated == "undefined" || stated == "null" {
		return "", errors.New("task_js gave no text; end it with an expression whose value is the task")
	}
	return strings.TrimSpace(t.Task + "\n" + stated), nil
}

func evaluate(ctx context.Context, screen session.Screen, key, script string) (string, error) {
	if script == "" {
		return "", nil
	}
	outcome, err := screen.Do(ctx, session.Order{Action: session.Action{Kind: session.JavaScript, Value: script}})
	if err != nil {
		return "", fmt.Errorf("%s failed: %w", key, err)
	}
	return strings.TrimSpace(outcome.Text), nil
}
