package webuse

import (
	"encoding/json"
	"fmt"
	"reflect"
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

func TestTheSchemaNamesEveryFieldThatAnAgentNeeds(t *testing.T) {
	for field := range reflect.TypeFor[session.Action]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		forScripts := name == "frame" || name == "timeout" // an agent has refs, and waits by itself
		if !forScripts && !strings.Contains(string(inputSchema()), `"`+name+`": {`) {
			t.Errorf("the schema lacks %q", name)
		}
	}
}
