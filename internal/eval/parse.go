package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/session"
)

const taskKeys = "name, url, task, script, model, command, site, allow, expect_text, expect_url, expect_js, setup, teardown, setup_js, task_js and max_steps"

var taskHeader = regexp.MustCompile(`(?im)^[ \t]*\[\[[ \t]*task[ \t]*\]\]`)

func parseTasks(data []byte, dir string) ([]Task, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	// Tables that differ only in letter case would lose their order.
	text = taskHeader.ReplaceAllStringFunc(text, strings.ToLower)
	tables, err := taskTables(text)
	if err != nil {
		return nil, err
	}
	headers := taskHeader.FindAllStringIndex(text, -1)
	var tasks []Task
	for i, values := range tables {
		task, err := readTask(values, dir)
		if err == nil && slices.ContainsFunc(tasks, func(earlier Task) bool { return earlier.Name == task.Name }) {
			err = errors.New("an earlier task has this name; give each its own")
		}
		if err != nil {
			where := "task " + strconv.Itoa(i+1)
			if task.Name != "" {
				where = "task " + strconv.Quote(task.Name)
			}
			if len(headers) == len(tables) {
				where = fmt.Sprintf("line %d: %s", 1+strings.Count(text[:headers[i][0]], "\n"), where)
			}
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}

func taskTables(text string) ([]map[string]any, error) {
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		return nil, explainTOML(text, err)
	}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		if key != "task" {
			return nil, fmt.Errorf("%q stands outside any task; start each task with a line [[task]]", key)
		}
	}
	items, _ := document["task"].([]any)
	var tables []map[string]any
	for _, item := range items {
		if table, isTable := item.(map[string]any); isTable {
			tables = append(tables, table)
		}
	}
	if len(tables) == 0 || len(tables) != len(items) {
		return nil, errors.New("the suite has no tasks; start each with a line [[task]], in double brackets")
	}
	return tables, nil
}

func explainTOML(text string, err error) error {
	message, advice := "not valid TOML: "+strings.TrimPrefix(err.Error(), "toml: "), ""
	if syntax, located := errors.AsType[*toml.DecodeError](err); located {
		row, _ := syntax.Position()
		message, advice = fmt.Sprintf("line %d: %s", row, message), textfile.TOMLAdvice(text, row)
	}
	return fmt.Errorf("%s; %s", message, cmp.Or(advice, "`tabstep eval --example` prints a suite to start from"))
}

func readTask(values map[string]any, dir string) (Task, error) {
	keys := newTable(values)
	task := Task{
		Name: keys.text("name"), URL: keys.text("url"), Task: keys.text("task"), Model: keys.text("model"),
		Sites: keys.list("site"), Allow: keys.list("allow"), MaxSteps: keys.count("max_steps"),
		Setup: keys.text("setup"), Teardown: keys.text("teardown"), Dir: dir,
		SetupJS: keys.text("setup_js"), TaskJS: keys.text("task_js"),
	}
	for _, kind := range []session.CheckKind{session.CheckText, session.CheckURL, session.CheckJS} {
		for _, want := range keys.checks("expect_" + string(kind)) {
			task.Checks = append(task.Checks, session.Check{Kind: kind, Want: want})
		}
	}
	script := keys.text("script")
	task.Command = keys.command("command")
	err := keys.finish()
	switch {
	case err != nil:
	case task.Name == "":
		err = errors.New(`it has no name; add name = "…"`)
	case script != "" && task.Model != "":
		err = errors.New("it has both a script and a model; keep one")
	case task.Command != nil && (script != "" || task.Model != "" || task.SetupJS != "" || task.TaskJS != ""):
		err = errors.New("a command brings its own agent and opens its own pages; leave out script, model, setup_js and task_js")
	case task.Command != nil:
	case script == "" && task.Task == "" && task.TaskJS == "":
		err = errors.New(`it has nothing to do; add task = "…" for a model, or a script or a command`)
	case script != "":
		if task.Script, err = readScript(script, dir); err == nil {
			task.URL, task.Task = cmp.Or(task.URL, task.Script.URL), cmp.Or(task.Task, task.Script.Title)
		}
	}
	return task, err
}

// readScript reads the actions themselves, or the file that holds them.
func readScript(script, dir string) (*agent.Script, error) {
	if strings.ContainsAny(script[:1], "{[") || strings.Contains(script, "\n") {
		return agent.ParseScript("its script", []byte(script))
	}
	path := script
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if _, err := os.Stat(path); err != nil { // the suite may come from Windows
		path = strings.ReplaceAll(path, `\`, "/")
	}
	return agent.LoadScript(path)
}

// table takes keys out of one [[task]], and keeps the first problem.
type table struct {
	left map[string]any
	err  error
}

func newTable(values map[string]any) *table {
	keys := &table{left: map[string]any{}}
	for key, value := range values {
		key = strings.ReplaceAll(strings.ToLower(key), "-", "_")
		if _, twice := keys.left[key]; twice {
			keys.fail("%s is given twice; keep one", key)
		}
		keys.left[key] = value
	}
	return keys
}

func (t *table) fail(format, key string) { t.err = cmp.Or(t.err, fmt.Errorf(format, key)) }

func (t *table) take(key string) any {
	defer delete(t.left, key)
	return t.left[key]
}

func (t *table) text(key string) string { return t.scalar(key, t.take(key)) }

// scalar reads whole numbers too. A fraction is refused: 1.50 would become "1.5".
func (t *table) scalar(key string, value any) string {
	switch value := value.(type) {
	case nil:
	case string:
		return strings.TrimSpace(value)
	case int64:
		return strconv.FormatInt(value, 10)
	default:
		t.fail("%s must be a text in quotes", key)
	}
	return ""
}

// list reads one text or an array of them. An empty array is not nil.
func (t *table) list(key string) []string {
	value := t.take(key)
	items, isArray := value.([]any)
	var texts []string
	if isArray {
		texts = []string{}
	} else {
		items = []any{value}
	}
	for _, item := range items {
		if text := t.scalar(key, item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// command reads a line for the shell, or an array of a program and its arguments.
func (t *table) command(key string) (args []string) {
	items, isArray := t.left[key].([]any)
	if !isArray {
		if line := t.text(key); line != "" {
			return []string{"sh", "-c", line}
		}
		return nil
	}
	for _, item := range items {
		arg, isText := item.(string)
		if !isText {
			arg = t.scalar(key, item)
		}
		args = append(args, arg)
	}
	t.take(key)
	return args
}

// checks is list for what must not be empty: an empty check cannot fail.
func (t *table) checks(key string) []string {
	given := t.left[key]
	items, isArray := given.([]any)
	texts := t.list(key)
	if given != nil && (len(texts) == 0 || isArray && len(texts) < len(items)) {
		t.fail("%s is empty, so it could never fail; say what to look for, or remove it", key)
	}
	return texts
}

func (t *table) count(key string) int {
	if t.left[key] == nil {
		return 0
	}
	count, err := strconv.Atoi(strings.TrimSpace(fmt.Sprint(t.take(key))))
	if err != nil || count < 1 {
		t.fail("%s must be a whole number, 1 or more", key)
	}
	return count
}

// finish refuses unknown keys: a misspelt check would pass in silence.
func (t *table) finish() error {
	if len(t.left) > 0 {
		t.fail("unknown key %q; the keys are "+taskKeys, slices.Sorted(maps.Keys(t.left))[0])
	}
	return t.err
}
