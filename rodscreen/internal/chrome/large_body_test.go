package chrome

import (
	"bufio"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestALargeBodyIsDroppedAsItArrives(t *testing.T) {
	const opening, megabytes = `{"method":"Fetch.requestPaused","params":{"request":{"url":"a\"postData\":","postData":"`, 96
	repeated := func(unit string) io.Reader {
		block, parts := strings.Repeat(unit, 1<<20/len(unit)), make([]io.Reader, megabytes)
		for i := range parts {
			parts[i] = strings.NewReader(block)
		}
		return io.MultiReader(parts...)
	}
	small := opening + strings.Repeat(`\"x\\`, 9999) + `","postDataEntries":[{"bytes":"` + strings.Repeat("QUJD", 9999) + `"}]}}}`
	reader := bufio.NewReader(io.MultiReader(
		strings.NewReader(opening), repeated(`a \"quoted\" \\ `), strings.NewReader(`","postDataEntries":[{"bytes":"QUJD"},{"bytes":"`),
		repeated("QUJD"), strings.NewReader("\"},{}]}}}\x00"+small+"\x00"),
	))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	message, err := readMessage(reader)
	runtime.ReadMemStats(&after)
	if want := opening + `","postDataEntries":[{"bytes":"QUJD"},{"bytes":"","unread":75497472},{}]}}}`; err != nil || string(message) != want {
		t.Errorf("got %.300s, %v", message, err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 10*session.MaxReadBody {
		t.Errorf("reading it allocated %d MB", allocated>>20)
	}
	if message, err := readMessage(reader); err != nil || string(message) != small {
		t.Errorf("a body under the limit came as %.300s, %v", message, err)
	}
}
