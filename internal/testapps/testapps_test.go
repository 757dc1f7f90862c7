package testapps

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestApplicationsAreServed(t *testing.T) {
	swagger, todos := Swagger(t), Todos(t)
	for _, want := range []struct {
		app                http.Handler
		method, path, text string
	}{
		{swagger, http.MethodGet, "/", "swagger-ui-bundle.js"},
		{swagger, http.MethodPost, "/api/pets", `[{"name":"Rex"},{"name":"Tom"}]`},
		{todos, http.MethodGet, "/examples/vue/", "What needs to be done?"},
		{ReactDOM.Files(t), http.MethodGet, "/umd/react-dom.production.min.js", "createRoot"},
	} {
		response := httptest.NewRecorder()
		want.app.ServeHTTP(response, httptest.NewRequest(want.method, want.path, strings.NewReader(`{"name":"Tom"}`)))
		if !strings.Contains(response.Body.String(), want.text) {
			t.Errorf("%s %s answered %d without %q", want.method, want.path, response.Code, want.text)
		}
	}
}
