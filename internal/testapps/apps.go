package testapps

import (
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"
)

var (
	//go:embed pets.json
	petsAPI string
	//go:embed swagger.js
	swaggerSettings string
)

// Todos serves TodoMVC. Its applications are at paths such as /examples/vue/,
// /examples/react/ and /examples/backbone/, and keep their lists in localStorage.
func Todos(t testing.TB) http.Handler {
	t.Helper()
	return TodoMVC.Files(t)
}

// Swagger serves Swagger UI at /, over a small API that it can call: GET
// /api/pets lists pets, and POST /api/pets adds one.
func Swagger(t testing.TB) http.Handler {
	t.Helper()
	var (
		mu   sync.Mutex
		pets = []json.RawMessage{json.RawMessage(`{"name":"Rex"}`)}
	)
	mux := http.NewServeMux()
	mux.Handle("/", SwaggerUI.Files(t))
	mux.HandleFunc("/swagger-initializer.js", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, "text/javascript", http.StatusOK, swaggerSettings)
	})
	mux.HandleFunc("/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, "application/json", http.StatusOK, petsAPI)
	})
	mux.HandleFunc("/api/pets", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		status := http.StatusOK
		if r.Method == http.MethodPost {
			var pet json.RawMessage
			if err := json.NewDecoder(r.Body).Decode(&pet); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			pets, status = append(pets, pet), http.StatusCreated
		}
		list, _ := json.Marshal(pets) // each was decoded from JSON
		answer(w, "application/json", status, string(list))
	})
	return mux
}

func answer(w http.ResponseWriter, contentType string, status int, body string) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // the browser may have left
}
