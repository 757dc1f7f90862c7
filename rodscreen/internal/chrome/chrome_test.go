package chrome

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/internal/testapps"
)

func launch(t *testing.T, args ...string) *Conn {
	t.Helper()
	conn, err := Launch(t.Context(), Options{Args: args})
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close()) })
	return conn
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTab(t *testing.T, conn *Conn) (Session, proto.TargetTargetID) {
	t.Helper()
	browser := conn.Browser().In(t.Context())
	created, err := proto.TargetCreateTarget{URL: "about:blank"}.Call(browser)
	check(t, err)
	attached, err := proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}.Call(browser)
	check(t, err)
	return conn.Session(attached.SessionID), created.TargetID
}

func TestCallsAndEvents(t *testing.T) {
	conn := launch(t)
	tab, id := openTab(t, conn)
	never := proto.RuntimeEvaluate{Expression: "new Promise(() => {})", AwaitPromise: true}

	t.Run("keep their order", func(t *testing.T) {
		var heard, want []int
		defer conn.Listen(func(event Event) {
			var line proto.RuntimeConsoleAPICalled
			if event.As(&line) {
				heard = append(heard, line.Args[0].Value.Int())
			}
		})()
		last := tab.Start(t.Context(), proto.RuntimeEnable{})
		for i := range 50 {
			want = append(want, i)
			last = tab.Start(t.Context(), proto.RuntimeEvaluate{Expression: "console.log(" + strings.Repeat("1+", i) + "0)"})
		}
		check(t, last.Wait(nil))
		conn.Flush(t.Context())
		if !slices.Equal(heard, want) {
			t.Errorf("heard %v", heard)
		}
	})
	t.Run("have a deadline", func(t *testing.T) {
		if _, err := never.Call(tab.WithTimeout(50 * time.Millisecond).In(t.Context())); !errors.Is(err, ErrTimeout) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("end with their tab", func(t *testing.T) {
		call := tab.Start(t.Context(), never)
		check(t, conn.Browser().Start(t.Context(), proto.TargetCloseTarget{TargetID: id}).Wait(nil))
		if err := call.Wait(nil); err == nil || errors.Is(err, ErrTimeout) {
			t.Errorf("got %v", err)
		}
	})
}

func TestCloseLeavesNoProcessAndNoProfile(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	conn := launch(t)
	tab, _ := openTab(t, conn)
	processes, err := proto.SystemInfoGetProcessInfo{}.Call(conn.Browser().In(t.Context()))
	check(t, err)
	check(t, conn.Close())
	for _, process := range processes.ProcessInfo {
		if process.Type == "browser" && syscall.Kill(process.ID, 0) == nil {
			t.Errorf("process %d lives on", process.ID)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(root, profilePrefix+"*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	if err := (proto.PageEnable{}).Call(tab.In(t.Context())); !errors.Is(err, ErrClosed) {
		t.Errorf("a call after Close gave %v", err)
	}
}

func TestSweepRemovesOnlyProfilesWithoutAnOwner(t *testing.T) {
	root := t.TempDir()
	live, err := newProfile(root, nil)
	check(t, err)
	dead, err := newProfile(root, nil)
	check(t, err)
	dead.lock.Release()
	removeStaleProfiles(root)
	if left, _ := filepath.Glob(filepath.Join(root, "*")); !slices.Equal(left, []string{live.dir}) {
		t.Errorf("left %v, want only %s", left, live.dir)
	}
	check(t, live.remove())
}

func TestEnvironmentHoldsNoSecret(t *testing.T) {
	got := environment([]string{"PATH=/bin", "OPENAI_API_KEY=k", "SHOP_PASSWORD=p", "HTTPS_PROXY=http://u:p@proxy", "LANG=C"})
	if want := []string{"PATH=/bin", "LANG=C"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAFailedStartNamesTheFix(t *testing.T) {
	for output, fix := range map[string]string{
		"FATAL: No usable sandbox!":       "--no-sandbox",
		"Failed to move to new namespace": "--no-sandbox",
		"libnss3.so: cannot open":         "--browser",
	} {
		path := filepath.Join(t.TempDir(), "browser")
		check(t, os.WriteFile(path, []byte("#!/bin/sh\necho '"+output+"' >&2\nexit 1\n"), 0o700))
		if _, err := Launch(t.Context(), Options{Path: path}); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("after %q got %v, want %s named", output, err, fix)
		}
	}
	if _, err := Find("/no/such/browser"); err == nil || !strings.Contains(err.Error(), "--browser") {
		t.Errorf("got %v", err)
	}
}

func TestConnectLeavesTheBrowserRunning(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	owner := launch(t, "--remote-debugging-port=0")
	openTab(t, owner)
	port, path := testapps.DebuggingPort(t, root)
	for _, address := range []string{port, "http://127.0.0.1:" + port + "/", "ws://127.0.0.1:" + port + path} {
		guest, err := Connect(t.Context(), address)
		check(t, err)
		check(t, guest.Close())
	}
	openTab(t, owner)
}

func TestConnectToSomethingElseHidesTheToken(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for _, address := range []string{server.URL, strings.Replace(server.URL, "http", "ws", 1), "ftp://x"} {
		_, err := Connect(t.Context(), address+"?token=hush")
		if err == nil || !strings.Contains(err.Error(), "--cdp") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
