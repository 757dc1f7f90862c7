package chrome

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const startTimeout = 60 * time.Second

// Options say how to start a browser.
type Options struct {
	Path      string // as for [Find]
	Headful   bool
	NoSandbox bool // implied for root, whom Chromium refuses a sandbox
	Args      []string
	// Trusted are certificate authorities, in DER, to trust besides the system's.
	Trusted [][]byte
}

// Launch starts a browser with no window and a fresh profile. It listens on no
// port, and exits when this process does, since its pipe then closes.
func Launch(ctx context.Context, options Options) (*Conn, error) {
	path, err := Find(options.Path)
	if err != nil {
		return nil, err
	}
	if options.Headful && runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, errors.New("--headful needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set; leave the flag out")
	}
	root, confined := profileRoot(path)
	removeStaleProfiles(root)
	profile, err := newProfile(root, options.Trusted)
	if err != nil {
		return nil, fmt.Errorf("make a browser profile (set TMPDIR to a writable folder): %w", err)
	}
	command := exec.Command(path, options.arguments(profile.dir)...)
	stderr := &tailBuffer{}
	command.Stderr = stderr
	wire, err := startOnPipe(command)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w; name another browser with --browser", path, err), profile.remove())
	}
	conn := newConn(wire, func() error {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // it may have exited
		_ = command.Wait()                                      // "killed" is the expected result
		return profile.remove()
	})
	if confined {
		conn.DownloadStaging = filepath.Join(profile.dir, "Downloads")
	}
	if _, err := (proto.BrowserGetVersion{}).Call(conn.Browser().WithTimeout(startTimeout).In(ctx)); err != nil {
		_ = conn.Close() // the failure to start matters more
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, startFailure(path, stderr.String())
	}
	return conn, nil
}

func (o Options) arguments(profile string) []string {
	arguments := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window", "--site-per-process",
		// No traffic or windows of the browser's own: no first-run screens, updates, sync, keyring or reports.
		"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-default-apps",
		"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-breakpad",
		"--disable-client-side-phishing-detection", "--disable-domain-reliability", "--disable-field-trial-config",
		"--metrics-recording-only", "--password-store=basic", "--use-mock-keychain", "--disable-quic",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,HttpsUpgrades," +
			"PaintHolding,LensOverlay,GlobalMediaControls,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup," +
			"DeferRendererTasksAfterInput," + // a page's tasks would wait for a frame after each input
			"SpareRendererForSitePerProcess", // each new context would start one and throw another away
		"--enable-features=CDPScreenshotNewSurface", // a screenshot then waits for one paint, not several
		// A tab behaves alike in front and behind, live and in a rewind.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding", "--disable-back-forward-cache", "--disable-popup-blocking",
		"--disable-hang-monitor", "--allow-pre-commit-input", "--disable-dev-shm-usage",
		// The same page gives the same pixels.
		"--force-color-profile=srgb", "--disable-smooth-scrolling", "--disable-partial-raster", "--disable-lcd-text",
	}
	if !o.Headful {
		arguments = append(arguments, "--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio",
			// Without a mouse attached, pages would take the browser for a touch screen.
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if o.NoSandbox || os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox")
	}
	return append(arguments, o.Args...)
}

// environment keeps only what a browser needs, so no key or secret reaches it.
func environment(all []string) []string {
	names := []string{
		"PATH", "HOME", "USER", "LOGNAME", "TZ", "LANG", "LANGUAGE", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
		"LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LC_TIME", "LC_NUMERIC", "LD_LIBRARY_PATH", "CHROME_DEVEL_SANDBOX",
		"XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP", "XDG_DATA_DIRS", "XDG_DATA_HOME",
		"XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "FONTCONFIG_PATH", "FONTCONFIG_FILE",
		"SSL_CERT_FILE", "SSL_CERT_DIR",
	}
	// Chromium aborts if its socket's path, under TMPDIR, exceeds about 100 bytes.
	const longestTempDir = 55
	kept := []string{}
	for _, variable := range all {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(names, name) || name == "TMPDIR" && len(value) <= longestTempDir {
			kept = append(kept, variable)
		}
	}
	return kept
}

// startOnPipe starts the command in a process group of its own, out of reach of
// the terminal's ctrl+c, with DevTools on descriptors 3 and 4.
func startOnPipe(command *exec.Cmd) (*pipe, error) {
	theirInput, ourOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ourInput, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirInput.Close(), ourOutput.Close())
	}
	command.Env = environment(os.Environ())
	command.ExtraFiles = []*os.File{theirInput, theirOutput}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = 200 * time.Millisecond // the crash handler keeps stderr open a little longer
	wire := &pipe{in: ourInput, out: ourOutput, reader: bufio.NewReaderSize(ourInput, 1<<16)}
	if err := errors.Join(command.Start(), theirInput.Close(), theirOutput.Close()); err != nil {
		return nil, errors.Join(err, wire.Close())
	}
	return wire, nil
}

func startFailure(path, output string) error {
	lower := strings.ToLower(output)
	if strings.Contains(lower, "sandbox") || strings.Contains(lower, "new namespace") {
		return errors.New("the browser's sandbox cannot start here, as is usual in a container; " +
			"allow user namespaces, or pass --no-sandbox to run without that protection")
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if last := lines[len(lines)-1]; last != "" {
		return fmt.Errorf("%s did not start (it said %q); name a working Chrome, Chromium or Edge with --browser", path, last)
	}
	return fmt.Errorf("%s did not start as a browser; name a working Chrome, Chromium or Edge with --browser", path)
}

// pipe carries messages that each end in a zero byte.
type pipe struct {
	in, out *os.File
	reader  *bufio.Reader
}

func (p *pipe) Send(message []byte) error {
	_, err := p.out.Write(append(message, 0))
	return err
}

func (p *pipe) Read() ([]byte, error) { return readMessage(p.reader) }

func (p *pipe) Close() error { return errors.Join(p.in.Close(), p.out.Close()) }

// tailBuffer keeps the end of what a process wrote.
type tailBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (l *tailBuffer) Write(data []byte) (int, error) {
	const kept = 16 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, data...)
	l.text = l.text[max(0, len(l.text)-kept):]
	return len(data), nil
}

func (l *tailBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
