package playwright

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/formats/intake"
	"github.com/tabstep/tabstep/internal/formats/intake/intaketest"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func opening(version int) string {
	return fmt.Sprintf(`{"type":"context-options","version":%d,"wallTime":1700000000000,"monotonicTime":1}`+"\n", version)
}

// called writes the call numbered id, with more lines between its start and its end.
func called(id int, name, params string, between ...string) string {
	class, method, _ := strings.Cut(name, ".")
	lines := fmt.Sprintf(`{"type":"before","callId":"ID","startTime":%d,"class":%q,"method":%q,"params":%s}`+"\n", 10*id, class, method, params) +
		strings.Join(between, "\n") + fmt.Sprintf("\n"+`{"type":"after","callId":"ID","endTime":%d}`+"\n", 10*id+5)
	return strings.ReplaceAll(lines, `"ID"`, fmt.Sprintf(`"call@%d"`, id))
}

func traceOf(text string) *intake.Input {
	return &intake.Input{Name: "trace.zip", FS: fstest.MapFS{"trace.trace": {Data: []byte(text)}}}
}

func blankPNG(t *testing.T, width int) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestCallsBecomeTheActionsThatAPersonWouldName(t *testing.T) {
	text, want := opening(9), []string{}
	for i, test := range [][3]string{
		{"Frame.click", `{"selector":"internal:testid=[data-testid=\"buy\"s]","button":"right","modifiers":["Shift"]}`, `right_click shift [data-testid="buy"]`},
		{"Page.mouseClick", `{"x":10.4,"y":20,"clickCount":2}`, "double_click (10, 20)"},
		{"Frame.check", `{"selector":"internal:role=checkbox[name=\"Say \\\"yes\\\"\"i]"}`, `form_input "true" in checkbox "Say "yes""`},
		{"Frame.dragAndDrop", `{"source":"#a","target":"#b"}`, "left_click_drag #a to #b"},
		{"Page.mouseWheel", `{"deltaX":0,"deltaY":-300}`, "scroll -300"},
		{"Frame.setInputFiles", `{"selector":"#file","payloads":[{"name":"a.txt","buffer":"<Buffer>"}]}`, "file_upload a.txt to #file"},
		{"Frame.waitForTimeout", `{"waitTimeout":1500}`, "wait 1.5s"},
		{"Dialog.accept", `{"promptText":"Ada"}`, "dialog accept"},
		{"BrowserContext.newPage", `{}`, "new_tab"},
		{"APIRequestContext.fetch", `{"url":"http://a.test/","method":"PUT","headers":[{"name":"Authorization","value":"Bearer xyz"}]}`, "fetch PUT http://a.test/"},
		{"Page.teleport", `{"value":{"to":"Mars"}}`, `teleport {"value":{"to":"Mars"}}`},
	} {
		text, want = text+called(i+1, test[0], test[1]), append(want, "ok "+test[2])
	}
	run := mustLoad(t, traceOf(text))
	run.wantSteps(t, want...)
	run.wantNowhere(t, "Bearer")
	if result := run.Steps[len(want)-1].Result; !strings.Contains(result, "no such action") {
		t.Errorf("an unknown action's result is %q", result)
	}
}

func TestPasswordsAreMaskedHoweverTheyWereTyped(t *testing.T) {
	const resolved = `{"type":"log","callId":"ID","message":"  locator resolved to <input id=\"pin\" type=\"password\"/>"}`
	run := mustLoad(t, traceOf(opening(10)+
		called(1, "Frame.click", `{"selector":"#pin"}`, resolved)+
		called(2, "Page.keyboardType", `{"text":"open sesame"}`)+
		called(3, "Page.keyboardPress", `{"key":"7"}`)+
		called(4, "Page.keyboardPress", `{"key":"Tab"}`)+
		called(5, "Page.keyboardType", `{"text":"hello"}`)+
		called(6, "Page.keyboardType", `{"text":"sw{o}rd"}`,
			`{"type":"frame-snapshot","snapshot":{"callId":"ID","html":["BODY",{},["INPUT",{"__playwright_value_":"sw{o}rd","type":"password"}]]}}`)+
		called(7, "Frame.goto", `{"url":"http://a.test/?p=open%20sesame"}`)))
	run.wantSteps(t, "ok click #pin", `ok type "{{PASSWORD_1}}"`, "ok press •", "ok press Tab", `ok type "hello"`, `ok type "{{PASSWORD_2}}"`,
		"ok navigate http://a.test/?p={{PASSWORD_1}}")
	run.wantNowhere(t, "sesame")
}

func TestAnOlderRunnersCallsAreMatchedWithTheLibrarys(t *testing.T) {
	for link, library := range map[string]string{"stepId": `"stepId":"pw:api@2"`, "wall time": `"wallTime":1700000000010,"apiName":"locator.textContent"`} {
		run := mustLoad(t, &intake.Input{FS: fstest.MapFS{
			"test.trace": {Data: []byte(`{"type":"before","callId":"test.step@1","wallTime":1700000000005,"startTime":5,"class":"Test","method":"step","apiName":"Read the price"}
{"type":"before","callId":"pw:api@2","parentId":"test.step@1","wallTime":1700000000010,"startTime":10,"class":"Test","method":"step","apiName":"locator.textContent"}
{"type":"after","callId":"pw:api@2","endTime":20,"error":{"message":"Test timeout"}}
{"type":"after","callId":"test.step@1","endTime":21,"error":{"message":"Test timeout"}}`)},
			"0-trace.trace": {Data: []byte(opening(7) + `{"type":"before","callId":"call@9","startTime":11,"class":"Frame","method":"textContent","params":{"selector":"#price"},` + library + `}
{"type":"after","callId":"call@9","endTime":19,"error":{"message":"Target closed"}}`)},
		}})
		run.wantSteps(t, "failed textContent #price")
		if step := run.Steps[0]; step.Reason != "Read the price" || !strings.HasPrefix(step.Result, "Test timeout") {
			t.Errorf("by %s: %+v", link, step)
		}
	}
}

func TestAnUnmetExpectationFailsEvenWithoutAnError(t *testing.T) {
	mustLoad(t, traceOf(opening(6)+`{"type":"before","callId":"c","startTime":5,"class":"Frame","method":"expect","params":{"selector":"#x","expression":"to.be.visible","isNot":true}}
{"type":"after","callId":"c","endTime":9,"result":{"matches":true}}`)).wantSteps(t, "failed expect #x not to be visible")
}

func TestATraceCutShortKeepsWhatItHasAndSaysSo(t *testing.T) {
	text := opening(10) + called(1, "Frame.click", `{"selector":"a"}`)
	run := mustLoad(t, traceOf(text[:len(text)-9]))
	run.wantSteps(t, "unknown click a")
	if len(run.Events) != 1 || run.Events[0].Kind != session.EventNotice {
		t.Errorf("events %+v", run.Events)
	}
}

func TestBadTracesAreRefusedWithTheReason(t *testing.T) {
	click := called(1, "Frame.click", `{"selector":"a"}`)
	for text, want := range map[string]string{
		opening(10000) + click:          "version 10000",
		opening(2) + click:              "newer Playwright",
		opening(10):                     "no action",
		opening(10) + "{oops\n" + click: "line 3: the line before it is not valid JSON",
		opening(10) + strings.Repeat("[", 20000) + "\n" + click: "max depth",
	} {
		if _, err := format.Load(traceOf(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	huge := traceOf(opening(10) + `{"type":"screencast-frame","file":"a.png","timestamp":2}` + "\n" + click)
	huge.FS.(fstest.MapFS)["a.png"] = &fstest.MapFile{Data: blankPNG(t, intake.MaxImageSide+1)}
	if _, err := format.Load(huge); !errors.Is(err, intake.ErrImageTooLarge) {
		t.Errorf("a huge image: %v", err)
	}
	if Detect(&intake.Input{Data: []byte(`{"history": []}`), FS: huge.FS}) {
		t.Error("a file beside a trace was taken for one")
	}
}

// checkAnyTrace fails if text is read into a run that the import's checks refuse.
func checkAnyTrace(text string, fail func(...any)) {
	if run, err := format.Load(traceOf(text)); err != nil && run.Run != nil {
		fail(err)
	}
}

func recordedText(t testing.TB, release string) string {
	t.Helper()
	data, err := fs.ReadFile(intaketest.Open(t, "testdata/library-"+release+".zip").FS, "trace.trace")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestADamagedTraceIsRefusedOrGivesAValidRun(t *testing.T) {
	recordings := [][]string{strings.Split(recordedText(t, "1.20"), "\n"), strings.Split(recordedText(t, "1.66"), "\n")}
	value := regexp.MustCompile(`:(?:[0-9.]+|"[^"\\]*"|true|false)`)
	oddities := rapid.SampledFrom([]string{"null", "0", "-1", "1e308", "-1e308", `""`, `"call@9"`, `"Test"`, "[]", "{}", "true"})
	proptest.Check(t, func(t *rapid.T) {
		lines := append([]string(nil), recordings[rapid.IntRange(0, 1).Draw(t, "recording")]...)
		for range rapid.IntRange(1, 40).Draw(t, "damages") {
			at, other := rapid.IntRange(0, len(lines)-1).Draw(t, "line"), rapid.IntRange(0, len(lines)-1).Draw(t, "other")
			if spots := value.FindAllStringIndex(lines[at], -1); len(spots) > 0 && rapid.Bool().Draw(t, "edit") {
				spot := rapid.SampledFrom(spots).Draw(t, "spot")
				lines[at] = lines[at][:spot[0]+1] + oddities.Draw(t, "oddity") + lines[at][spot[1]:]
			} else {
				lines[at] = lines[other]
			}
		}
		checkAnyTrace(strings.Join(lines, "\n"), t.Fatal)
	})
}

func FuzzRead(f *testing.F) {
	f.Add(opening(10) + called(1, "Frame.fill", `{"selector":"aria-ref=e1","value":"x"}`, `{"type":"input","callId":"ID","point":{"x":1,"y":2}}`))
	seeded := map[string]bool{}
	for _, release := range []string{"1.20", "1.66"} {
		for line := range strings.Lines(recordedText(f, release)) {
			if kind := release + part[event]([]byte(line)).Type; len(line) < 900 && !seeded[kind] {
				seeded[kind] = true
				f.Add(opening(10) + called(1, "Frame.click", "{}", line))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) { checkAnyTrace(text, t.Fatal) })
}
