package nettest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tabstep/tabstep/internal/testapps"
	"github.com/tabstep/tabstep/session"
)

// BenchmarkRewind rewinds 20 steps on one page.
func BenchmarkRewind(b *testing.B) {
	for page, steps := range map[string][]string{"wizard": wizardSteps(), "cart": slices.Repeat([]string{click("Add")}, 20)} {
		b.Run(page, func(b *testing.B) {
			s := serve(b)
			addCart(s)
			r := open(b, s.at("shop", "/"+page+".html"), setup{})
			r.do(steps...)
			last := r.do(look).ID
			for b.Loop() {
				if comparison := r.rewind(last); comparison.Fidelity != session.FidelityExact {
					b.Fatal(comparison.Differences)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*len(steps)), "ms/step")
		})
	}
}

// timeRewinds rewinds each run to a step in turn, and reports the median times under their names.
func timeRewinds(b *testing.B, names []string, runs []*run, steps []session.StepID) {
	times := make([][]float64, len(runs))
	for b.Loop() {
		for i, r := range runs {
			began := time.Now()
			if comparison := r.rewind(steps[i]); comparison.Fidelity == session.FidelityDiverged {
				b.Fatal(comparison.Differences)
			}
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, name := range names {
		b.ReportMetric(median(times[i]), name+"-ms")
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkRewindDepth rewinds to the 10th and the 200th page of one run.
func BenchmarkRewindDepth(b *testing.B) {
	s := serve(b)
	s.HandleFunc("/page", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("n"))
		_, _ = fmt.Fprintf(w, `<!doctype html><a href="?n=%d">Next</a><h1>Page %d</h1><script>localStorage.seen = %[2]d</script>`, n+1, n)
	})
	r := open(b, s.at("shop", "/page?n=0"), setup{})
	r.do(slices.Repeat([]string{click("Next")}, 201)...)
	timeRewinds(b, []string{"10-pages", "200-pages"}, []*run{r, r}, []session.StepID{11, 201})
}

// BenchmarkRewindOnePage rewinds 200 steps on one page, without and with a spinner.
func BenchmarkRewindOnePage(b *testing.B) {
	s := serve(b)
	addSpinner(s)
	var runs []*run
	var recording time.Duration
	for _, path := range []string{"/counter", "/counter?spinner"} {
		r := open(b, s.at("shop", path), setup{})
		began := time.Now()
		r.do(slices.Repeat([]string{click("Add")}, 200)...)
		recording = cmp.Or(recording, time.Since(began))
		r.do(look)
		runs = append(runs, r)
	}
	timeRewinds(b, []string{"plain", "spinner"}, runs, []session.StepID{201, 201})
	b.ReportMetric(recording.Seconds()*1000, "recording-ms")
}

// BenchmarkRewindPolling rewinds across 15 seconds of waiting, on a page that polls and on one that does not.
func BenchmarkRewindPolling(b *testing.B) {
	s := serve(b)
	addSpinner(s)
	runs := []*run{open(b, s.at("shop", "/counter"), setup{}), open(b, s.at("shop", "/polling.html"), setup{})}
	for _, r := range runs {
		r.do(`{"action":"wait","value":15}`, look)
	}
	timeRewinds(b, []string{"still", "polling"}, runs, []session.StepID{2, 2})
}

// addStorefront serves a page of 30 uncached parts, each after a network's delay.
func addStorefront(s *site) {
	const delay = 20 * time.Millisecond
	s.HandleFunc("/front/", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		w.Header().Set("Cache-Control", "no-store")
		switch part := strings.TrimPrefix(r.URL.Path, "/front/"); {
		case strings.HasSuffix(part, ".js"):
			_, _ = fmt.Fprintf(w, "// %s", strings.Repeat(rand.Text(), 1500))
		case strings.HasSuffix(part, ".svg"):
			w.Header().Set("Content-Type", "image/svg+xml")
			_, _ = fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><circle r="80"/><!-- %s --></svg>`, strings.Repeat(rand.Text(), 600))
		default:
			_, _ = fmt.Fprint(w, "<!doctype html><h1>Front</h1>")
			for i := range 10 {
				_, _ = fmt.Fprintf(w, `<script src="%d.js" defer></script><img src="%[1]da.svg"><img src="%[1]db.svg">`, i)
			}
		}
	})
}

// BenchmarkTapeOverhead loads a page in turn with and without a tape, and
// compares the median times of the step.
func BenchmarkTapeOverhead(b *testing.B) {
	for name, path := range map[string]string{"storefront": "/front/", "swagger": "/"} {
		b.Run(name, func(b *testing.B) {
			s := serve(b)
			swagger := testapps.Swagger(b)
			s.HandleFunc("other.localhost/", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Cache-Control", "no-store")
				swagger.ServeHTTP(w, r)
			})
			addStorefront(s)
			address := s.at(map[string]string{"storefront": "shop", "swagger": "other"}[name], path)
			runs := []*run{open(b, address, setup{}), open(b, address, setup{Config: session.Config{TapeLimit: -1}})}
			times := make([][]float64, len(runs))
			for b.Loop() {
				for i, r := range runs {
					step := r.do(fmt.Sprintf(`{"action":"navigate","value":"%s?%s"}`, address, rand.Text()))
					times[i] = append(times[i], step.Ended.Sub(step.Started).Seconds()*1000)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times[0]), "taped-ms")
			b.ReportMetric(median(times[1]), "untaped-ms")
			b.ReportMetric(100*(median(times[0])/median(times[1])-1), "%overhead")
		})
	}
}
