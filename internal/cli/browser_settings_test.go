package cli

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tabstep/tabstep/session"
)

func browserFlagsOf(t *testing.T, args ...string) *settings {
	s, cmd := newSettings(), &cobra.Command{}
	configSource{}.bind(cmd, s)
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestBrowserFlagsAreReadAsPeopleWriteThem(t *testing.T) {
	s := browserFlagsOf(t, "--device=iphone-x landscape", "--locale=de_ch.UTF-8", "--timezone=america/new york", "--geolocation=-33.9, 151.2", "--grant=MIDI,camera")
	got, size, err := s.chosenBrowser(session.BrowserSettings{})
	if err != nil || size != (viewport{812, 375}) || !got.Touch || got.Scale != 3 || !strings.Contains(got.UserAgent, "iPhone") ||
		got.Locale != "de-CH" || got.Timezone != "America/New_York" || got.Geolocation.Latitude != -33.9 || strings.Join(got.Grants, " ") != "camera midi" {
		t.Errorf("got %+v at %v (%v)", got, size, err)
	}
	for flag, want := range map[string]string{
		"--device=iPhone 15": `"iPhone X"`, "--device=pixel": `"Pixel 2"`, "--timezone=Asia/Tokio": `are "Asia/Tokyo"`, "--timezone=Berlin": `are "Europe/Berlin"`,
		"--timezone=Local": "no time zone", "--locale=german": "such as en-GB", "--geolocation=91,0": "LAT,LON", "--geolocation=NaN,0": "LAT,LON",
		"--grant=usb": "geolocation, notifications", "--ca-cert=absent.pem": "can be read", "--ca-cert=zones.txt": "holds no certificate",
	} {
		if _, _, err := browserFlagsOf(t, flag).chosenBrowser(session.BrowserSettings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", flag, err, want)
		}
	}
}

func TestACertificateFileGivesItsCertificatesAndNoKey(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	der := server.Certificate().Raw
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("made up")}))
	for _, content := range []string{string(der), key + clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		path := filepath.Join(t.TempDir(), "dev.crt")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := readCertificates(path); got != clean {
			t.Errorf("%.30q gave %q (%v)", content, got, err)
		}
	}
}

func TestAForkKeepsItsRunsBrowserSettings(t *testing.T) {
	run := session.Run{ID: "r", Browser: &session.BrowserSettings{Locale: "de", Grants: []string{"camera"}, CACerts: "pem"}}
	for _, test := range []struct {
		flags    string
		imported bool
		want     string
	}{
		{"", false, "de [camera] pem"}, {"--locale=de --grant=midi", false, "de [midi] pem"}, {"--locale=fr", false, "leave out --locale"},
		{"", true, "a certificate, which is not taken on trust"}, {"--ca-cert=", true, `--grant "camera"`}, {"--ca-cert= --grant=", true, "de [] "},
	} {
		s := browserFlagsOf(t, strings.Fields(test.flags)...)
		var got string
		if err := s.forFork().adoptBrowser(run, test.imported); err != nil {
			got = err.Error()
		} else {
			kept, _, _ := s.chosenBrowser(session.BrowserSettings{})
			got = kept.Locale + " [" + strings.Join(kept.Grants, " ") + "] " + kept.CACerts
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v gave %s", test, got)
		}
	}
}
