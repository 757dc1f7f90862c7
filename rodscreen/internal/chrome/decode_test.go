package chrome

import (
	"encoding/json"
	"reflect"
	"testing"
)

// A page chooses these texts, and must not get a different reading from the quick decoder.
func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) {
	type answer struct {
		Text   string
		Body   []byte
		Bounds [][4]float64
		Next   *answer
	}
	for _, data := range []string{
		`{"text":"a\u0000\n\"\\\/\u5f20\ud83d\ude00"}`, `{"text":"\ud83d"}`, `{"text":"\ude00\ud83dx"}`, `{"text":"\ud83d\u0041"}`,
		"{\"text\":\"\xff\xe5\xbc\"}", `{"TEXT":"x","unknown":[{"text":"y"}],"next":null}`,
		`{"body":"+\/8="}`, `{"body":"!"}`, `{"bounds":[[1,2.5,-3e2,4],[1,2,3,4,5]]}`, `{"text":1,"next":{"text":"x"}}`, `{"text":"x"`,
	} {
		var got, want answer
		gotErr, wantErr := Decode([]byte(data), &got), json.Unmarshal([]byte(data), &want)
		if (gotErr == nil) != (wantErr == nil) || wantErr == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v, %v", data, got, gotErr, want, wantErr)
		}
	}
}
