package eval

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/tabstep/tabstep/internal/safetext"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as JUnit XML, with a test case for each attempt.
func (r *Report) WriteJUnit(w io.Writer) error {
	name := safetext.Line(r.Suite)
	suite := junitSuite{Name: name, Tests: r.Attempts, Failures: r.Attempts - r.Passed, Time: fmt.Sprintf("%.3f", r.MeanSeconds*float64(r.Attempts))}
	for _, task := range r.Tasks {
		for _, attempt := range task.Runs {
			each := junitCase{
				Name: safetext.Line(task.label(attempt)), Class: name, Time: fmt.Sprintf("%.3f", attempt.Seconds),
				Output: fmt.Sprintf("run %s, %d steps", attempt.Run, attempt.Steps),
			}
			if why := safetext.Line(attempt.Why); !attempt.Passed {
				each.Failure = &junitFailure{Message: why, Type: string(attempt.Status), Text: why + "\n" + attempt.Replay}
			}
			suite.Cases = append(suite.Cases, each)
		}
	}
	data, err := xml.MarshalIndent(struct {
		XMLName  xml.Name   `xml:"testsuites"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Suite    junitSuite `xml:"testsuite"`
	}{Tests: suite.Tests, Failures: suite.Failures, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
