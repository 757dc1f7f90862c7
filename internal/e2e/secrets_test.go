package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/formats"
)

// The searches are for these cores, which every encoding of the values leaves as they are.
const (
	givenCore, typedCore = "Xq7plantedZ", "Wv4typedK"
	givenSecret          = givenCore + ` &"é/1`
	typedPassword        = typedCore + " +2"
)

// loginPage echoes both values in its text, title, URL, console, a JSON body and a form body.
const loginPage = `<title>Log in</title><h1>Welcome to Landmark</h1>
<form method="post" action="/login">
  <label>Token <input name="token"></label> <label>Password <input name="password" type="password"></label>
  <button type="button" id="reveal">Reveal</button> <button>Log in</button>
</form><p id="echo"></p>
<script>reveal.onclick = () => {
  const fields = Object.fromEntries(new FormData(document.forms[0])), query = new URLSearchParams(fields);
  echo.textContent = document.title = fields.token + " / " + fields.password;
  console.error("bad login", JSON.stringify(fields));
  history.pushState(null, "", "?" + query);
  fetch("/api?" + query, {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(fields)});
}</script>`

func TestAPlantedPasswordIsNowhereInClear(t *testing.T) {
	t.Parallel()
	u, login := newUser(t), newSite(t, loginPage)
	u.env = append(u.env, "TOKEN="+givenSecret)
	script := u.file("login.jsonl",
		`{"action": "type", "name": "Token", "value": "{{TOKEN}}"}`,
		`{"action": "type", "name": "Password", "value": "`+typedPassword+`", "reason": "the password is `+typedPassword+`"}`,
		`{"action": "click", "name": "Reveal"}`, `{"action": "get_page_text"}`, `{"action": "read_console"}`, `{"action": "read_network"}`,
		`{"action": "click", "name": "Log in", "role": "button"}`, `{"action": "read_page"}`, `{"action": "done"}`)
	run := u.start("run", "--url", login.URL, "--script", script, "--secret", "TOKEN", "--json")
	for nth := 1; nth <= 6; nth++ { // four steps and two requests
		waiting := run.event("waiting", nth).Pending
		u.ok("ctl", "status")
		u.ok("ctl", "approve", waiting.ID)
	}
	run.exits(0)
	contains(t, login.posted()[1], url.QueryEscape(givenSecret), url.QueryEscape(typedPassword))

	// A model takes over where the page shows both values, and the terminal UI watches.
	model := modeltest.NewChat(t, modeltest.Follow(slices.Repeat([]modeltest.Move{{Action: "click", Name: "Log in"}}, 7)...)) // it is asked for the seventh
	term := u.inTerminal("fork", "last", "--at", "7", "--model", "openai/mock", "--base-url", model.URL, "--graphics", "none")
	waitsAt(term, 10)
	term.Press("a")
	term.WaitFor("WAITING FOR YOU", "POST")
	term.Press("a")
	term.WaitFor("DONE")
	term.Press("q")
	equal(t, "the fork's exit code", term.Wait(), 0)
	equal(t, "the fork's login", login.posted()[2], login.posted()[1])

	places := map[string]string{"the terminal": term.Raw(), "the model's prompts": fmt.Sprintf("%+v", model.Requests())}
	u.printEverything()
	for i, p := range u.processes {
		places[fmt.Sprint(i, p.Args[1:])] = p.stdout.String() + p.stderr.String() + unzipped(p.stdout.String())
	}
	for path, text := range filesIn(u.home) {
		places[path] = text
	}
	places["the blobs"] = u.decompressedBlobs()

	// What is no secret is found, so the search does see inside.
	for _, place := range []string{"the terminal", "the model's prompts", "the blobs"} {
		contains(t, places[place], "Landmark", "{{TOKEN}}")
	}
	for place, text := range places {
		for _, core := range []string{givenCore, typedCore} {
			if at := strings.Index(text, core); at >= 0 {
				t.Errorf("%s: %q", place, text[max(0, at-120):min(len(text), at+40)])
			}
		}
	}
}

func (u *user) printEverything() {
	commands := []string{"ls", "ls --json", "show last", "show last --json", "diff last:1 last:2", "diff last:1 last:2 --json"}
	for _, step := range u.show("last").Steps {
		commands = append(commands, fmt.Sprint("show last --step ", step.ID))
	}
	for _, format := range formats.Names() {
		commands = append(commands, "export last -o - --format "+format)
	}
	for _, command := range append(commands, "export last -o - --tape") {
		u.ok(strings.Fields(command)...)
	}
}

func filesIn(dir string) map[string]string {
	files := map[string]string{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

// unzipped returns the content of a zip file, and nothing for other data.
func unzipped(data string) string {
	var all bytes.Buffer
	if archive, err := zip.NewReader(strings.NewReader(data), int64(len(data))); err == nil {
		for _, member := range archive.File {
			must(io.Copy(&all, must(member.Open())))
		}
	}
	return all.String()
}

// decompressedBlobs reads the database as someone without the key file would.
func (u *user) decompressedBlobs() string {
	db := u.database()
	var content func(hash string) []byte
	content = func(hash string) (data []byte) {
		var encoding, base string
		check(db.QueryRow("SELECT encoding, base, data FROM blobs WHERE hash = ?", hash).Scan(&encoding, &base, &data))
		if encoding != "zstd" {
			return data
		}
		var options []zstd.DOption
		if base != "" {
			options = append(options, zstd.WithDecoderDictRaw(1, content(base)))
		}
		decoder := must(zstd.NewReader(nil, options...))
		defer decoder.Close()
		return must(decoder.DecodeAll(data, nil))
	}
	var hashes string
	check(db.QueryRow("SELECT group_concat(hash) FROM blobs").Scan(&hashes))
	var all bytes.Buffer
	for hash := range strings.SplitSeq(hashes, ",") {
		all.Write(content(hash))
	}
	return all.String()
}
