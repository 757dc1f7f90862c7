package chrome

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// maxBodyText is the length in base64 of the largest request body that is read.
const maxBodyText = (session.MaxReadBody + 2) / 3 * 4

// readMessage reads one DevTools message, up to its zero byte.
// An event about a request holds its body twice, however large it is. Past
// [session.MaxReadBody] that is dropped as it arrives, and each of the
// postDataEntries that lost its "bytes" gets their number as "unread".
func readMessage(reader *bufio.Reader) ([]byte, error) {
	var filter bodyFilter
	for first, filters := true, false; ; first = false {
		chunk, err := reader.ReadSlice(0)
		more := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !more {
			return nil, err
		}
		if chunk = bytes.TrimSuffix(chunk, []byte{0}); first && more {
			filters = bytes.HasPrefix(chunk, []byte(`{"method":"Fetch.requestPaused"`)) || bytes.HasPrefix(chunk, []byte(`{"method":"Network.requestWillBeSent"`))
		}
		if filters {
			filter.write(chunk)
		} else {
			filter.kept = append(filter.kept, chunk...)
		}
		if !more {
			return filter.kept, nil
		}
	}
}

// bodyFilter copies JSON, except for the strings that hold too much of a body.
type bodyFilter struct {
	kept              []byte
	inString, escaped bool
	// start is where the present string's content begins in kept, and length is how much of it has come.
	start, length int
	// isText is set within "postData" and isEntry within "bytes". entryText counts the earlier entries.
	isText, isEntry bool
	entryText       int
}

func (f *bodyFilter) write(chunk []byte) {
	for len(chunk) > 0 {
		if f.escaped {
			f.escaped = false
			f.content(chunk[:1])
			chunk = chunk[1:]
			continue
		}
		at := bytes.IndexAny(chunk, `"\`)
		switch {
		case at < 0:
			f.content(chunk)
			return
		case chunk[at] == '\\':
			f.content(chunk[:at+1])
			f.escaped = true
		default:
			f.content(chunk[:at])
			f.quote()
		}
		chunk = chunk[at+1:]
	}
}

func (f *bodyFilter) dropping() bool {
	return f.isText && f.length > session.MaxReadBody || f.isEntry && f.entryText+f.length > maxBodyText
}

func (f *bodyFilter) content(part []byte) {
	if f.length += len(part); f.dropping() {
		f.kept = f.kept[:f.start]
	} else {
		f.kept = append(f.kept, part...)
	}
}

// quote opens or closes a string.
func (f *bodyFilter) quote() {
	if f.inString = !f.inString; f.inString {
		f.isText, f.isEntry = bytes.HasSuffix(f.kept, []byte(`"postData":`)), bytes.HasSuffix(f.kept, []byte(`{"bytes":`))
		f.kept = append(f.kept, '"')
		f.start, f.length = len(f.kept), 0
		return
	}
	if f.kept = append(f.kept, '"'); f.isEntry {
		if f.dropping() {
			f.kept = fmt.Appendf(f.kept, `,"unread":%d`, f.length/4*3)
		}
		f.entryText += f.length
	}
	f.isText, f.isEntry = false, false
}
