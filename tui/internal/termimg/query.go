package termimg

import (
	"bytes"
	"errors"
	"image"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	askAttributes = "\x1b[c" // every terminal answers it, so it ends a round
	askCell       = "\x1b[16t"
	askName       = "\x1b[>0q"
	askBackground = "\x1b]11;?\x1b\\"
	askSixel      = "\x1b[?1;1;0S\x1b[?2;4;0S"
	askKitty      = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
	// wipeLine removes what a terminal printed of a question that it did not know.
	wipeLine = "\r\x1b[K"

	firstPatience  = 2 * time.Second
	secondPatience = 5 * time.Second
)

// replyPattern matches an answer to any of the questions, and no key.
var replyPattern = regexp.MustCompile(`\x1b\[\?[0-9;]*[cS]|\x1b\[6;[0-9;]*t|\x1b(?:P>\||\]11;|_G)[^\x07\x1b]*(?:\x07|\x1b\\)`)

// answers is what a terminal said about itself.
type answers struct {
	rounds       int
	sixel, kitty bool
	name         string
	cell         image.Point
	registers    int
	largest      image.Point
	background   *rgb
	typed        []byte
}

// interview asks in two rounds. The first has only answers that no key reader
// mistakes for keys, should they come after the time-out. The second, whose
// late answers would read as letters, goes only to a terminal known to reply.
func interview(in, out *os.File, multiplexed bool, patience time.Duration) answers {
	var heard answers
	if !term.IsTerminal(int(out.Fd())) {
		return heard
	}
	saved, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return heard
	}
	defer func() { _ = term.Restore(int(in.Fd()), saved) }()

	if !heard.ask(in, out, askCell, patience) {
		return heard
	}
	questions := askName + askBackground
	if heard.sixel {
		questions += askSixel
	}
	if !multiplexed { // tmux and screen would make it the window's title
		questions += askKitty
	}
	heard.ask(in, out, questions+wipeLine, secondPatience)
	return heard
}

// ask reports whether the terminal finished answering in time.
func (a *answers) ask(in, out *os.File, questions string, patience time.Duration) bool {
	if _, err := out.WriteString(questions + askAttributes); err != nil {
		return false
	}
	deadline, before := time.Now().Add(patience), a.rounds
	chunk := make([]byte, 1024)
	for a.rounds == before && readable(in, deadline) {
		size, err := in.Read(chunk)
		if err != nil {
			break
		}
		a.hear(chunk[:size])
	}
	return a.rounds > before
}

// readable uses select, as poll does not work on macOS terminals.
func readable(in *os.File, deadline time.Time) bool {
	for time.Now().Before(deadline) {
		var waiting unix.FdSet
		waiting.Set(int(in.Fd()))
		timeout := unix.NsecToTimeval(max(0, time.Until(deadline).Nanoseconds()))
		ready, err := unix.Select(int(in.Fd())+1, &waiting, nil, nil, &timeout)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && ready > 0
		}
	}
	return false
}

// hear takes the whole replies out of the input. Keys and the start of an
// unfinished reply stay in a.typed.
func (a *answers) hear(input []byte) {
	a.typed = replyPattern.ReplaceAllFunc(append(a.typed, input...), func(reply []byte) []byte {
		a.note(string(bytes.TrimSuffix(bytes.TrimSuffix(reply[1:], []byte("\x1b\\")), []byte("\a"))))
		return nil
	})
}

func (a *answers) note(reply string) {
	switch {
	case strings.HasPrefix(reply, "P>|"):
		a.name = reply[len("P>|"):]
	case strings.HasPrefix(reply, "]11;"):
		a.background = parseColor(reply[len("]11;"):])
	case strings.HasPrefix(reply, "_G"):
		a.kitty = strings.HasSuffix(reply, ";OK")
	default:
		a.noteNumbers(reply[len(reply)-1], numbers(strings.TrimLeft(reply[:len(reply)-1], "[?")))
	}
}

func (a *answers) noteNumbers(final byte, fields []int) {
	const sixelAttribute, registersItem, geometryItem, success = 4, 1, 2, 0
	switch {
	case final == 'c':
		a.rounds++
		a.sixel = slices.Contains(fields[1:], sixelAttribute)
	case final == 't' && len(fields) == 3:
		a.cell = image.Pt(fields[2], fields[1])
	case final == 'S' && len(fields) == 3 && fields[0] == registersItem && fields[1] == success:
		a.registers = fields[2]
	case final == 'S' && len(fields) == 4 && fields[0] == geometryItem && fields[1] == success:
		a.largest = image.Pt(fields[2], fields[3])
	}
}

// numbers reads "1;2;3"; a field that is empty or absurdly large is 0.
func numbers(list string) []int {
	var fields []int
	for field := range strings.SplitSeq(list, ";") {
		number, err := strconv.ParseUint(field, 10, 16)
		if err != nil {
			number = 0
		}
		fields = append(fields, int(number))
	}
	return fields
}

// parseColor reads X11's rgb:R/G/B, with one to four hex digits a channel.
func parseColor(spec string) *rgb {
	_, list, _ := strings.Cut(spec, ":")
	channels := strings.Split(list, "/")
	if len(channels) < 3 {
		return nil
	}
	var parsed rgb
	for i := range parsed {
		value, err := strconv.ParseUint(channels[i], 16, 16)
		if err != nil || len(channels[i]) > 4 {
			return nil
		}
		parsed[i] = uint8(value * 255 / (1<<(4*len(channels[i])) - 1))
	}
	return &parsed
}
