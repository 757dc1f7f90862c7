package console

import (
	"bytes"
	"io"
	"regexp"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	ctrlC  = 0x03
	escape = 0x1b
	// escapeDelay is how long the rest of a sequence may lag behind its escape.
	escapeDelay = 30 * time.Millisecond
)

var (
	// replyPattern is a receipt, or a late answer to another query.
	replyPattern = regexp.MustCompile(`\x1b\[\?[0-9;]*c|\x1b[\]P_][ -~]*(\a|\x1b\\)`)
	// cutSequence is the start of a control sequence whose end is still on its way.
	cutSequence = regexp.MustCompile(`\x1b(\[[<?]?[0-9;]*)?$`)
)

// keyboard stands between the terminal and Bubble Tea. It reads without ever
// waiting for the model, so that it sees ctrl+c at once.
type keyboard struct {
	// urgent is called as soon as ctrl+c is read, and inOrder when the model has
	// been given every key before it.
	urgent, inOrder func()
	receipt         func()
	closed          <-chan struct{}

	mutex             sync.Mutex
	typed, unfinished []byte
	wake              chan struct{}
}

// listen reads the terminal until that fails.
func (k *keyboard) listen(terminal io.Reader) error {
	buffer := make([]byte, 4096)
	loneEscape := time.AfterFunc(escapeDelay, k.releaseEscape)
	defer loneEscape.Stop()
	for {
		count, err := terminal.Read(buffer)
		if err != nil {
			return err
		}
		loneEscape.Stop()
		for range bytes.Count(buffer[:count], []byte{ctrlC}) {
			k.urgent()
		}
		k.accept(buffer[:count])
		loneEscape.Reset(escapeDelay)
	}
}

func (k *keyboard) accept(read []byte) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	data := replyPattern.ReplaceAllFunc(append(k.unfinished, read...), func(reply []byte) []byte {
		if reply[1] == '[' {
			k.receipt()
		}
		return nil
	})
	k.release(data, completeLength(data))
}

// releaseEscape lets an escape that nothing followed count as the key.
func (k *keyboard) releaseEscape() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if bytes.Equal(k.unfinished, []byte{escape}) {
		k.release(k.unfinished, 1)
	}
}

func (k *keyboard) release(data []byte, count int) {
	k.typed, k.unfinished = append(k.typed, data[:count]...), data[count:]
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// completeLength returns how much of data ends neither inside a character nor
// inside a control sequence, whose remainder would be read as keys.
func completeLength(data []byte) int {
	if cut := cutSequence.FindIndex(data); cut != nil {
		return cut[0]
	}
	for start := len(data) - 1; start >= max(len(data)-utf8.UTFMax, 0); start-- {
		if utf8.RuneStart(data[start]) {
			if !utf8.FullRune(data[start:]) {
				return start
			}
			break
		}
	}
	return len(data)
}

// Read gives Bubble Tea the keys, without ctrl+c.
func (k *keyboard) Read(buffer []byte) (int, error) {
	for {
		// Bubble Tea takes a full buffer to mean that more is coming.
		count, interrupted := k.take(buffer[:len(buffer)-1])
		switch {
		case interrupted:
			k.inOrder()
			continue
		case count > 0:
			return count, nil
		}
		select {
		case <-k.wake:
		case <-k.closed:
			return 0, io.EOF
		}
	}
}

func (k *keyboard) take(buffer []byte) (count int, interrupted bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	next, _, found := bytes.Cut(k.typed, []byte{ctrlC})
	if found && len(next) == 0 {
		k.typed = k.typed[1:]
		return 0, true
	}
	if len(next) > len(buffer) {
		next = next[:max(completeLength(next[:len(buffer)]), 1)]
	}
	count = copy(buffer, next)
	k.typed = k.typed[count:]
	return count, false
}
