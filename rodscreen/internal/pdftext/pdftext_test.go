package pdftext

import (
	"errors"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/internal/testapps"
)

func TestLines(t *testing.T) {
	for commands, want := range map[string]string{
		"BT /F1 12 Tf 72 700 Td (Total) Tj 200 0 Td (42) Tj -200 -14 Td [(Due) -20 ( soon)] TJ ET": "Total 42|Due soon",
		"0 0 100 100 re f": "No text could be read",
	} {
		lines, err := Lines(t.Context(), testapps.PDF(commands))
		if got := strings.Join(lines, "|"); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s gave %q (%v), want %q", commands, got, err, want)
		}
	}
}

func TestADamagedFileIsAnError(t *testing.T) {
	whole := testapps.PDF("BT Q Tf ET")
	for _, file := range [][]byte{nil, []byte("<html>Sign in</html>"), whole[:len(whole)/2], whole} {
		if lines, err := Lines(t.Context(), file); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%.30q gave %q (%v)", file, lines, err)
		}
	}
}
