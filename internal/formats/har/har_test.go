package har

import (
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/traffic"
)

func TestOnlyAnEditedRequestSaysThatItWasEdited(t *testing.T) {
	for _, edited := range []bool{false, true} {
		comment := newEntry(&traffic.Request{Edited: edited}).Request.Comment
		if strings.Contains(comment, "operator edited") != edited {
			t.Errorf("edited is %t, and the comment is %q", edited, comment)
		}
	}
}
