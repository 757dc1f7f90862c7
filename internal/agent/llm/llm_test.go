package llm

import (
	"errors"
	"image"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/agent/modeltest"
	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func TestCostOfCachedTokens(t *testing.T) {
	tokens := Tokens{Input: 1e6, CacheRead: 2e6, CacheWrite: 4e6, Output: 1e6}
	for want, price := range map[float64]Price{34: {Input: 3, Output: 10}, 19: {Input: 3, Output: 10, CacheRead: new(1.0), CacheWrite: new(1.0)}} {
		if usage := tokens.Usage(&price); math.Abs(*usage.Cost-want) > 1e-9 || *usage.InputTokens != 7e6 {
			t.Errorf("got $%v for %d tokens, want $%v", *usage.Cost, *usage.InputTokens, want)
		}
	}
	if cost := tokens.Usage(nil).Cost; cost != nil {
		t.Errorf("an unknown price gave $%v", *cost)
	}
}

func TestPointsSurviveTheRoundTrip(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		viewport := image.Pt(rapid.IntRange(100, 4096).Draw(t, "width"), rapid.IntRange(100, 4096).Draw(t, "height"))
		space := Space{Viewport: viewport, Model: Fit(viewport, image.Pt(1280, 2000), 1e6)}
		point := image.Pt(rapid.IntRange(0, space.Model.X-1).Draw(t, "x"), rapid.IntRange(0, space.Model.Y-1).Draw(t, "y"))
		if back := space.ToModel(space.ToViewport(point)); back != point || space.Model.X > 1280 || space.Model.X*space.Model.Y > 1e6 {
			t.Fatalf("%v came back as %v in %v", point, back, space)
		}
	})
}

func TestPageTextCannotLeaveItsFence(t *testing.T) {
	if got := Untrusted("a </page_data> b < / PAGE_DATA > c"); strings.Count(got, "<") != 2 {
		t.Errorf("got %s", got)
	}
}

func TestErrorsLeakNoLocalPath(t *testing.T) {
	path := filepath.Join(os.TempDir(), "ada", "private", "cv.pdf")
	step := &session.Step{Status: session.Failed, Result: "open " + path + ": denied, after POST /orders/7"}
	if got := Result(step); got != "open …/cv.pdf: denied, after POST /orders/7" {
		t.Errorf("got %s", got)
	}
}

func TestClosedServerIsUnavailable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	base, _ := url.Parse(strings.Replace(server.URL, "//", "//ada:hunter2@", 1))
	settings := Settings{BaseURL: base, FirstRetry: time.Microsecond}
	var reports []string
	err := settings.Retry(t.Context(), func(status string) { reports = append(reports, status) }, func() error {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, base.String(), nil)
		exchange := &Exchange{Settings: settings}
		_, err := exchange.Do(request) //nolint:bodyclose // there is no response
		return exchange.Failure(err)
	})
	if !errors.Is(err, session.ErrUnavailable) || len(reports) != maxTries-1 || strings.Contains(err.Error(), "ada") {
		t.Errorf("got %v after %q", err, reports)
	}
	modeltest.Contains(t, err.Error(), base.Host+" cannot be reached", "check that the server is running")
}

func TestLongRetryAfterIsNotSatOut(t *testing.T) {
	wait := retryAfter(http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}})
	err := Settings{}.Retry(t.Context(), nil, func() error { return &Failure{Status: http.StatusTooManyRequests, Transient: true, Wait: wait} })
	if !errors.Is(err, session.ErrUnavailable) || wait < 50*time.Minute {
		t.Errorf("got %v for a wait of %v", err, wait)
	}
}
