package agent_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/agent"
	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

var placeholder = regexp.MustCompile(`<(\w+)>|@(\d+),(\d+)|\$TAB(\d)`)

// claudeWith starts a Claude that makes one batch of calls a turn, a call a
// line. It knows only what it was sent: <Name> stands for that element's ref,
// @x,y for a point and $TAB0 for the first tab. Every third request is turned away.
func claudeWith(t *testing.T, batches ...string) *modeltest.Server[modeltest.Conversation] {
	var tabs []modeltest.Tab
	requests := 0
	return modeltest.NewMessages(t, func(c modeltest.Conversation) modeltest.Message {
		if requests++; requests%3 == 0 {
			return modeltest.Message{Raw: modeltest.Busy([]int{http.StatusTooManyRequests, 529}[requests%2])}
		}
		if len(batches) == 0 {
			return modeltest.Message{Text: "Finished."}
		}
		for _, result := range c.Results {
			if result.Tabs != nil {
				tabs = result.Tabs
			}
		}
		reply := modeltest.Message{Thinking: fmt.Sprint("Request ", requests)}
		for line := range strings.Lines(strings.TrimSpace(batches[0])) {
			name, input, _ := strings.Cut(strings.TrimSpace(line), " ")
			if name != "answer_dialog" {
				name = "browser." + name
			}
			reply.Calls = append(reply.Calls, modeltest.Call{Name: name, Input: placeholder.ReplaceAllStringFunc(input, func(text string) string {
				switch found := placeholder.FindStringSubmatch(text); text[0] {
				case '<':
					return fmt.Sprintf(`{"type":"ref","ref":%q}`, modeltest.Ref(c.Everything, found[1]))
				case '@':
					return fmt.Sprintf(`{"type":"coordinate","x":%s,"y":%s}`, found[2], found[3])
				default:
					return tabs[min(int(found[4][0]-'0'), len(tabs)-1)].ID
				}
			})})
		}
		batches = batches[1:]
		return reply
	})
}

// resultsByName returns each member's results, and all text outside them.
func resultsByName(requests []modeltest.Conversation) (results map[string][]modeltest.Result, text string) {
	results = map[string][]modeltest.Result{}
	for i, request := range requests {
		if i%3 == 2 { // it was turned away, and sent again
			continue
		}
		text += request.Text + "\n"
		for _, result := range request.Results {
			results[result.Name] = append(results[result.Name], result)
		}
	}
	return results, text
}

func TestClaudeUsesAll31Members(t *testing.T) {
	uploads, playground := t.TempDir(), newSite(t)
	if err := os.WriteFile(filepath.Join(uploads, "cv.txt"), []byte("me"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := claudeWith(t, `navigate {"url":"`+playground.url+`/playground.html"}
		read_page {"filter":"all"}
		find {"query":"far button"}
		get_page_text
		read_console
		read_network`, `
		left_click {"target":@450,150,"modifiers":"shift"}
		right_click {"target":@460,150}
		middle_click {"target":@470,150}
		double_click {"target":@480,150}
		triple_click {"target":@490,150}
		hover {"target":@500,150}
		mouse_move {"target":@510,150}
		left_mouse_down {"target":@510,150}
		left_mouse_up {"target":@520,160}
		left_click_drag {"from":@450,200,"target":@600,250}
		scroll {"target":@500,200,"scroll_direction":"down","scroll_amount":1}
		scroll_to {"target":<Far>}
		left_click {"target":<Note>}
		type {"text":"张三xx"}
		key {"text":"BackSpace","repeat":2}
		hold_key {"text":"shift","duration":0.05}
		form_input {"target":<Agree>,"value":true}
		file_upload {"target":<File>,"paths":["cv.txt"]}
		wait {"duration":0}
		zoom {"region":[400,100,700,300]}
		screenshot
		new_tab
		list_tabs`, `
		switch_tab {"tab_id":"$TAB0"}
		close_tab {"tab_id":"$TAB1"}
		javascript_exec {"text":"[note.value, agree.checked, file.files[0].name, ...seen].join(' ')"}`)
	claude := model(t, agent.Options{
		Model: "anthropic/claude-sonnet-5-5", BaseURL: server.URL, Upload: true, JavaScript: true, Enable: []string{"read_console", "read_network"},
	})
	config := playground.visit(t, "/form.html", rodscreen.Options{}, claude)
	config.Policy = session.Policy{UploadDir: uploads, JavaScript: true}
	modeltest.Start(t, config).End(session.RunDone)

	results, _ := resultsByName(server.Requests())
	for _, member := range modeltest.BrowserMembers() {
		if len(results[member]) == 0 || slices.ContainsFunc(results[member], func(r modeltest.Result) bool { return r.IsError }) {
			t.Fatalf("%s: got %+v", member, results[member])
		}
	}
	modeltest.Contains(t, results["javascript_exec"][0].Text,
		"张三 true cv.txt", "click+shift", "contextmenu", "auxclick", "dblclick", "click*3", "mousemove", "wheel")
	modeltest.Contains(t, results["read_console"][0].Text, "ready to play")
	modeltest.Contains(t, *results["navigate"][0].Tabs[0].Title, "Play ground")
	if everything := server.Requests()[len(server.Requests())-1].Everything; strings.Contains(everything, uploads) {
		t.Errorf("the upload folder's path was sent")
	}
}

func TestClaudeHearsOfDialogsDownloadsAndRefusals(t *testing.T) {
	const ask = `left_click {"target":<Ask>}`
	server := claudeWith(t,
		ask, `answer_dialog {"accept":true}`, ask, `left_click {"target":<Bill>}
		wait {"duration":0.5}`,
		`navigate {"url":"http://denied.invalid/"}
		screenshot`)
	config := newSite(t).visit(t, "/playground.html", rodscreen.Options{DownloadDir: t.TempDir()}, model(t, agent.Options{Model: "anthropic/c", BaseURL: server.URL}))
	config.Policy.Deny, config.Checks = []string{"denied.invalid"}, []session.Check{{Kind: session.CheckJS, Want: `answers.join() === "true,false"`}}
	modeltest.Start(t, config).End(session.RunDone)

	results, text := resultsByName(server.Requests())
	modeltest.Contains(t, text, `A confirm dialog "Sure?" is open.`, `A confirm dialog "Sure?" was dismissed.`)
	changes := append(results["left_click"][2].Changes, results["wait"][0].Changes...)
	if len(changes) == 0 || !strings.HasPrefix(changes[0].Type, "download_") || strings.Contains(changes[0].Path, "/") {
		t.Errorf("the download came as %+v", changes)
	}
	if refused := results["navigate"][0]; !refused.IsError || !results["screenshot"][0].IsError {
		t.Errorf("got %+v", refused)
	}
}

func TestClaudeTakes120Screenshots(t *testing.T) {
	server := claudeWith(t, slices.Repeat([]string{strings.Repeat("screenshot\n", 8)}, 15)...)
	config := newSite(t).visit(t, "/form.html", rodscreen.Options{}, model(t, agent.Options{Model: "anthropic/c", BaseURL: server.URL}))
	modeltest.Start(t, config).End(session.RunDone)

	requests, prunings, pictures := server.Requests(), 0, 0
	for i := 1; i < len(requests); i++ {
		if requests[i].Images < requests[i-1].Images {
			prunings++
		}
	}
	results, _ := resultsByName(requests)
	for _, result := range results["screenshot"] {
		pictures += len(result.Pictures)
	}
	if last := requests[len(requests)-1]; pictures != 120 || prunings != 1 || last.Replies != 15 || last.ThinkingBlocks == 0 {
		t.Errorf("%d screenshots and %d prunings; the last request has %d replies", pictures, prunings, last.Replies)
	}
}

func TestClaudeThroughVetoEditRewindAndFork(t *testing.T) {
	const fill = `left_click {"target":<Name>}
		type {"text":"张"}
		form_input {"target":<City>,"value":"上海"}`
	const submit = `left_click {"target":<Submit>}`
	server := claudeWith(t, submit+"\nscreenshot", fill, submit, `type {"text":"王五"}`+"\n"+submit, `type {"text":"丰"}`+"\n"+submit)
	options, form := agent.Options{Model: "anthropic/c", BaseURL: server.URL}, newSite(t)
	library, err := recorder.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = library.Close() })
	config := form.visit(t, "/form.html", rodscreen.Options{}, model(t, options))
	record, err := library.Create(t.Context(), config.Run.ID)
	if err != nil {
		t.Fatal(err)
	}
	config.Recorder, config.Approval = record, session.ApproveAll
	run, approve := modeltest.Start(t, config), session.Command{Verb: session.Approve}
	run.Answer(session.Command{Verb: session.Veto, Text: "fill it in first"})
	run.Answer(approve)
	typed := run.Answer(session.Command{Verb: session.Edit, Action: &session.Action{Kind: session.Type, Value: "张三"}})
	chosen := run.Answer(approve)
	run.Answer(approve)
	run.Waiting()
	run.Do(session.Command{Verb: session.Rewind, Step: typed, Text: "it is 王五"})
	run.Do(session.Command{Verb: session.Resume})
	run.Waiting()
	run.Do(session.Command{Verb: session.Quit})
	run.End(session.RunStopped)
	form.received(t, "张三 上海")
	before := len(server.Requests())
	if err := record.Close(); err != nil {
		t.Fatal(err)
	}

	fork := form.visit(t, "", rodscreen.Options{}, model(t, options))
	if record, fork.Past, err = library.Reopen(t.Context(), config.Run.ID); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = record.Close() })
	fork.Recorder, fork.ForkAt = record, chosen
	modeltest.Start(t, fork).End(session.RunDone)
	rewound, forked := server.Requests()[before-1], server.Requests()[before]
	if rewound.ThinkingBlocks != 2 || !rewound.Results[1].IsError || forked.ThinkingBlocks != 2 || forked.Results[1].IsError {
		t.Errorf("after the rewind came %+v, and after the fork %+v", rewound.Results, forked.Results)
	}
	modeltest.Contains(t, rewound.Everything, "fill it in first", "it is 王五")
	modeltest.Contains(t, forked.Results[1].Text, `"value":"张三"`)
}
