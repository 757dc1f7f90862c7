package console

import (
	"bytes"
	"io"
	"regexp"
	"sync"
	"unicode/utf8"
)

const (
	ctrlC  = 0x03
	escape = 0x1b
)

var (
	receiptPattern = regexp.MustCompile(`\x1b\[\?[0-9;]*c`)
	// cutSequence is the start of a control sequence whose end is still on its way.
	cutSequence = regexp.MustCompile(`\x1b\[[<?]?[0-9;]*$`)
)

// keyboard stands between the terminal and Bubble Tea. It reads without ever
// waiting for the model, so that it sees ctrl+c at once.
type keyboard struct {
	// urgent is called as soon as ctrl+c is read, and inOrder when the model has
	// been given every key before it.
	urgent, inOrder func()
	receipt         func()
	closed          <-chan struct{}

	mutex sync.Mutex
	typed []byte
	wake  chan struct{}
}

// listen reads the terminal until that fails.
func (k *keyboard) listen(terminal io.Reader) error {
	buffer := make([]byte, 4096)
	var data []byte
	for {
		count, err := terminal.Read(buffer)
		if err != nil {
			return err
		}
		for range bytes.Count(buffer[:count], []byte{ctrlC}) {
			k.urgent()
		}
		data = receiptPattern.ReplaceAllFunc(append(data, buffer[:count]...), func([]byte) []byte {
			k.receipt()
			return nil
		})
		whole := completeLength(data)
		k.mutex.Lock()
		k.typed = append(k.typed, data[:whole]...)
		k.mutex.Unlock()
		data = data[whole:]
		select {
		case k.wake <- struct{}{}:
		default:
		}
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
		next = bytes.TrimSuffix(next[:len(buffer)], []byte{escape})
		next = next[:max(completeLength(next), 1)]
	}
	count = copy(buffer, next)
	k.typed = k.typed[count:]
	return count, false
}
