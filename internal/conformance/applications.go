package conformance

import (
	"fmt"
	"regexp"

	"github.com/tabstep/tabstep/internal/testapps"
)

func applicationChecks() []check {
	return []check{
		{name: "todomvc", run: todoMVC},
		{name: "swagger-ui", run: swaggerUI},
	}
}

// refBy returns the ref that the pattern's group matches in the tree.
func (d *driver) refBy(pattern string) string {
	d.Helper()
	tree := d.seen().Tree
	match := regexp.MustCompile(pattern).FindStringSubmatch(tree)
	if match == nil {
		d.Fatalf("nothing matches %s in the tree:\n%s", pattern, tree)
	}
	return match[1]
}

func todoMVC(d *driver) {
	d.route("/", testapps.Todos(d))
	defer d.route("/", nil)
	d.visit("/examples/vue/")
	for _, todo := range []string{"Buy milk", "给妈妈打电话"} {
		d.ok(typeInto("What needs to be done?", todo))
		d.ok(press("Enter"), todo)
	}
	milk := d.refBy(`checkbox \[(E\d+)\].*\n\s*text "Buy milk"`)
	d.ok(fmt.Sprintf(`{"action": "click", "target": %q}`, milk), `beside "Buy milk" is now checked`, "Clear completed (1)")
	d.ok(click("Active"), "#/active")
	d.shows("给妈妈打电话", "!Buy milk")
	d.ok(`{"action": "double_click", "name": "给妈妈打电话"}`, "focus is on textbox")
	d.ok(press("ctrl+a Delete"))
	d.ok(`{"action": "type", "value": "Call home\n"}`)
	d.ok(`{"action": "navigate", "value": "reload"}`)
	d.shows("Call home")
}

func swaggerUI(d *driver) {
	d.route("/", testapps.Swagger(d))
	defer d.route("/", nil)
	d.visit("/")
	d.ok(`{"action": "wait", "until": "Add a pet", "value": 30}`)
	d.ok(fmt.Sprintf(`{"action": "click", "target": %q}`, d.refBy(`button "POST [^"]*Add a pet" \[(E\d+)\]`)), "expanded")
	d.ok(`{"action": "wait", "until": "Try it out", "value": 30}`)
	d.ok(click("Try it out"), "Execute")
	d.ok(`{"action": "type", "selector": "textarea", "value": "{\"name\": \"小白\"}"}`)
	d.ok(click("Execute"), "POST "+d.site+"/api/pets (HTTP 201)")
	d.ok(`{"action": "get_page_text"}`, `"Rex"`, "小白")
}
