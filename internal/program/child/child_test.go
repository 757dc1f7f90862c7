package child

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/tabstep/tabstep/session"
)

func TestASecretIsRedactedHoweverTheOutputIsCut(t *testing.T) {
	var got []string
	command := Command{
		Redactor: NewRedactor([]session.Secret{{Name: "PIN", Value: "秘密42"}}, []string{"X_API_KEY=sk-12345678", "HOME=/home/ada-l"}),
		Output:   func(_ Stream, text string) { got = append(got, strings.ToValidUTF8(text, "?")) },
	}
	copyOutput(iotest.OneByteReader(strings.NewReader("秘密42 秘 sk-12345678 /home/ada-l sk-1")), Stdout, command)
	if all := strings.Join(got, ""); all != "{{PIN}} 秘 {{X_API_KEY}} /home/ada-l sk-1" {
		t.Errorf("got %q", all)
	}
}

// Each program starts a time-out of a second during a hold, and a shorter timer that ends the hold after it.
func TestThePreloadsLiftTimeOutsAndLeaveTheUsersOwnInForce(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"node": {"node", "-e", `
			setTimeout(() => console.log("timeout"), 1000);
			const cleared = setTimeout(() => console.log("cleared"), 1000);
			setTimeout(() => setTimeout(() => { console.log("released"); clearTimeout(cleared); require("fs").writeFileSync(process.env.HOLD, "1") }, 600), 600);`},
		"python": {"python3", "-c", `
import asyncio, os
async def main():
    loop = asyncio.get_running_loop()
    timeout = asyncio.ensure_future(asyncio.sleep(1))
    cleared = loop.call_later(1, print, "cleared")
    await asyncio.sleep(0.6)
    await asyncio.sleep(0.6)
    print("fired early" if timeout.done() else "released")
    cleared.cancel()
    with open(os.environ["HOLD"], "w") as file: file.write("1")
    await timeout
    print("timeout")
asyncio.run(main())`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own := t.TempDir()
			for file, text := range map[string]string{"own.cjs": `console.log("own")`, "sitecustomize.py": `print("own")`} {
				if err := os.WriteFile(filepath.Join(own, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			folder, err := NewFolder("ws://unused.test/")
			if err != nil || folder.SetHeld(true) != nil {
				t.Fatal(err)
			}
			users := map[string]string{"NODE_OPTIONS": "--require " + filepath.Join(own, "own.cjs"), "PYTHONPATH": own}
			var mu sync.Mutex
			var output strings.Builder
			process, err := Start(Command{
				Args: args, Redactor: NewRedactor(nil, nil),
				Env: append(folder.Variables(func(name string) string { return users[name] }), "PATH="+os.Getenv("PATH"), "HOLD="+folder.file("hold")),
				Output: func(_ Stream, text string) {
					mu.Lock()
					defer mu.Unlock()
					output.WriteString(text)
				},
			}, folder)
			if err != nil {
				t.Fatal(err)
			}
			<-process.Exited()
			if got := strings.Fields(output.String()); strings.Join(got, " ") != "own released timeout" || process.ExitCode() != 0 {
				t.Errorf("exit code %d after %q", process.ExitCode(), got)
			}
			if _, err := os.Stat(folder.path); err == nil {
				t.Error("the folder is still there")
			}
		})
	}
}
