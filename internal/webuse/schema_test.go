package webuse

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

func TestTheSchemaOffersOnlyWhatAnActionTakes(t *testing.T) {
	type property struct {
		Description string
		Properties  map[string]*property
	}
	var schema property
	if err := json.Unmarshal(inputSchema(), &schema); err != nil {
		t.Fatal(err)
	}
	fields := schema.Properties["action"].Properties
	for name := range fields {
		_, err := session.ParseAction(fmt.Appendf(nil, `{%q: "1"}`, name))
		if err != nil && strings.Contains(err.Error(), "unknown field") {
			t.Errorf("the schema offers %q: %v", name, err)
		}
	}
	if listed := fields["action"].Description; !strings.HasPrefix(listed, "click, type (replaces") || !strings.Contains(listed, ", hold_key, ") {
		t.Errorf("the actions are %q", listed)
	}
}
