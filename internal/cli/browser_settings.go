package cli

import (
	"cmp"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/tabstep/tabstep/internal/devices"
	"github.com/tabstep/tabstep/internal/textfile"
	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// zoneNames lists the zones of the IANA database's zone.tab, since Go cannot list them.
//
//go:embed zones.txt
var zoneNames string

// chosenBrowser returns what the flags say of the browser, over what a
// script's own device does. size is the device's viewport, if one is named.
func (s *browserSettings) chosenBrowser(scripts session.BrowserSettings) (chosen *session.BrowserSettings, size viewport, err error) {
	if s.forked != nil {
		return nilIfZero(*s.forked), size, nil
	}
	browser := scripts
	if s.Device != "" {
		if browser, size, err = deviceNamed(s.Device); err != nil {
			return nil, size, err
		}
	}
	browser.UserAgent = cmp.Or(strings.TrimSpace(s.UserAgent), browser.UserAgent)
	var problems [5]error
	browser.Locale, problems[0] = parseLocale(s.Locale)
	browser.Timezone, problems[1] = parseTimezone(s.Timezone)
	browser.Geolocation, problems[2] = parseGeolocation(s.Geolocation)
	browser.Grants, problems[3] = parseGrants(s.Grant)
	browser.CACerts, problems[4] = readCertificates(s.CACert)
	return nilIfZero(browser), size, cmp.Or(problems[:]...)
}

func nilIfZero(browser session.BrowserSettings) *session.BrowserSettings {
	if reflect.ValueOf(browser).IsZero() {
		return nil
	}
	return &browser
}

// adoptBrowser gives a fork its run's settings. A flag may replace only what the
// browser trusts and grants, and an imported run's word is not taken for those.
func (s forkSettings) adoptBrowser(run session.Run, imported bool) error {
	s.forked = nil
	fromFlags, _, err := s.chosenBrowser(session.BrowserSettings{})
	if err != nil {
		return badUsage(err)
	}
	own, kept := *cmp.Or(fromFlags, &session.BrowserSettings{}), *cmp.Or(run.Browser, &session.BrowserSettings{})
	for _, fixed := range []struct {
		flag string
		same bool
	}{
		{"device", own.Device == kept.Device}, {"user-agent", own.UserAgent == kept.UserAgent}, {"locale", own.Locale == kept.Locale},
		{"timezone", own.Timezone == kept.Timezone}, {"geolocation", reflect.DeepEqual(own.Geolocation, kept.Geolocation)},
	} {
		if s.given(fixed.flag) && !fixed.same {
			return usagef("a fork keeps the browser settings of its run; leave out --%s", fixed.flag)
		}
	}
	const untrusted = "run %s was imported with %s, which is not taken on trust; give %s, or --%s= for none"
	switch {
	case s.given("ca-cert") || kept.CACerts == "":
		kept.CACerts = own.CACerts
	case imported && kept.CACerts != own.CACerts:
		return usagef(untrusted, run.ID, "a certificate", "--ca-cert FILE", "ca-cert")
	}
	switch {
	case s.given("grant"):
		kept.Grants = own.Grants
	case imported && len(kept.Grants) > 0 && !slices.Equal(kept.Grants, own.Grants):
		return usagef(untrusted, run.ID, "a list of permissions", fmt.Sprintf("--grant %q", strings.Join(kept.Grants, ",")), "grant")
	}
	s.forked = &kept
	return nil
}

// deviceNamed ignores case and punctuation. A name may end in "landscape".
func deviceNamed(name string) (session.BrowserSettings, viewport, error) {
	key, landscape := strings.CutSuffix(nameKey(name), "landscape")
	var titles []string
	for _, device := range devices.All() {
		browser, screen := device.Settings, device.Portrait
		if titles = append(titles, browser.Device); nameKey(browser.Device) != key {
			continue
		}
		if landscape || !browser.Mobile {
			screen = device.Landscape
		}
		if landscape {
			browser.Device += " landscape"
		}
		return browser, viewport{screen.X, screen.Y}, nil
	}
	return session.BrowserSettings{}, viewport{}, fmt.Errorf("there is no device %q; the nearest are %s", name, nearNames(name, titles))
}

// nameKey keeps a name's letters and digits, in lower case.
func nameKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" _-/", r) }), "")
}

// nearNames lists the five known names that are most like a wrong one, or like its end.
func nearNames(wrong string, known []string) string {
	last := func(name string) string { return nameKey(name[strings.LastIndexByte(name, '/')+1:]) }
	distance := func(name string) int {
		return min(editDistance(nameKey(wrong), nameKey(name)), 1+editDistance(last(wrong), last(name))+2*strings.Count(name, " "))
	}
	near := slices.SortedStableFunc(slices.Values(known), func(a, b string) int { return distance(a) - distance(b) })
	for i := range near[:5] {
		near[i] = strconv.Quote(near[i])
	}
	return strings.Join(near[:5], ", ")
}

func parseTimezone(name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", nil
	}
	zones := strings.Fields(zoneNames)
	if at := slices.IndexFunc(zones, func(zone string) bool { return nameKey(zone) == nameKey(name) }); at >= 0 {
		return zones[at], nil
	}
	// Older names, such as US/Eastern, are known to the system. It also has files that are no zones.
	area, _, _ := strings.Cut(name, "/")
	if _, err := time.LoadLocation(name); err == nil && name != "Local" && name != "Factory" && area != strings.ToLower(area) {
		return name, nil
	}
	return "", fmt.Errorf("there is no time zone %q; the nearest are %s", name, nearNames(name, zones))
}

// parseLocale also reads the form of LANG, such as de_CH.UTF-8.
func parseLocale(name string) (string, error) {
	written, _, _ := strings.Cut(strings.TrimSpace(name), ".")
	if name == "" {
		return "", nil
	}
	tag, err := language.Parse(written)
	if err != nil || tag.IsRoot() {
		return "", fmt.Errorf("--locale %q is not a language tag; write one such as en-GB, de or zh-CN", name)
	}
	return tag.String(), nil
}

func parseGeolocation(text string) (*session.Geolocation, error) {
	if text == "" {
		return nil, nil
	}
	north, east, _ := strings.Cut(text, ",")
	latitude, badLatitude := strconv.ParseFloat(strings.TrimSpace(north), 64)
	longitude, badLongitude := strconv.ParseFloat(strings.TrimSpace(east), 64)
	if onEarth := math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180; badLatitude != nil || badLongitude != nil || !onEarth {
		return nil, fmt.Errorf("--geolocation %q is not a position; write LAT,LON in degrees, up to 90 and 180, such as 52.52,13.405", text)
	}
	return &session.Geolocation{Latitude: latitude, Longitude: longitude}, nil
}

func parseGrants(names []string) (grants []string, err error) {
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(rodscreen.Permissions(), name) {
			return nil, fmt.Errorf("--grant %q is not a permission; use %s", name, strings.Join(rodscreen.Permissions(), ", "))
		}
		grants = append(grants, name)
	}
	slices.Sort(grants)
	return slices.Compact(grants), nil
}

// readCertificates returns a file's certificates as PEM. A private key beside them is left behind.
func readCertificates(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("--ca-cert needs a certificate file that can be read: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxTextFile+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("--ca-cert needs a certificate file that can be read: %w", err)
	} else if len(data) > maxTextFile {
		return "", fmt.Errorf("--ca-cert %s is larger than 1 MiB; give a file with just the certificates to trust", path)
	}
	var certificates []byte
	if _, err := x509.ParseCertificate(data); err == nil { // DER, as Windows exports it
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: data})), nil
	}
	text, _ := textfile.Decode(data) // what is not text holds no certificate
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", fmt.Errorf("--ca-cert %s holds a damaged certificate (%w); export it again", path, err)
		}
		certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
	}
	if certificates == nil {
		return "", fmt.Errorf("--ca-cert %s holds no certificate; give the PEM or DER file of the server's certificate or of its authority, not a key", path)
	}
	return string(certificates), nil
}
