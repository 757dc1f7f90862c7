package rodscreen

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tabstep/tabstep/rodscreen/internal/chrome"
	"github.com/tabstep/tabstep/rodscreen/internal/page"
	"github.com/tabstep/tabstep/session"
)

// Permissions lists what [session.BrowserSettings.Grants] may hold.
func Permissions() []string { return page.Permissions() }

// settings returns the zero value for nil. Giving a position grants its use.
func (o Options) settings() session.BrowserSettings {
	settings := *cmp.Or(o.Settings, &session.BrowserSettings{})
	if settings.Geolocation != nil {
		settings.Grants = append(slices.Clip(settings.Grants), "geolocation")
	}
	return settings
}

func (o Options) validateSettings() error {
	const largestScale = 5
	settings := o.settings()
	for _, grant := range settings.Grants {
		if !slices.Contains(Permissions(), grant) {
			return fmt.Errorf("%q is not a permission; use %s", grant, strings.Join(Permissions(), ", "))
		}
	}
	switch {
	case settings.Scale < 0 || settings.Scale > largestScale:
		return fmt.Errorf("the device's scale %g is out of range; give one of up to %d", settings.Scale, largestScale)
	case strings.ContainsFunc(settings.UserAgent+settings.Locale, unicode.IsControl):
		return errors.New("the user agent or the locale holds a line break or another control character; write it on one line")
	case settings.CACerts != "" && o.CDP != "":
		return errors.New("--ca-cert is for a browser that tabstep starts, and --cdp names a running one; trust the certificate in that browser")
	}
	return nil
}

// launchOptions also passes the user agent and the language as flags, since a
// popup's and a service worker's first request leave before DevTools can set them.
func (o Options) launchOptions(networkArgs []string) chrome.Options {
	settings := o.settings()
	launch := chrome.Options{Path: o.Browser, Headful: o.Headful, NoSandbox: o.NoSandbox, Args: slices.Clip(networkArgs)}
	if settings.UserAgent != "" {
		launch.Args = append(launch.Args, "--user-agent="+settings.UserAgent)
	}
	if settings.Locale != "" {
		launch.Args = append(launch.Args, "--accept-lang="+settings.Locale)
	}
	// A profile can name only authorities. A server's own certificate is let through by its key.
	var keys []string
	for block, rest := pem.Decode([]byte(settings.CACerts)); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && certificate.IsCA {
			launch.Trusted = append(launch.Trusted, block.Bytes)
		} else if err == nil {
			sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
			keys = append(keys, base64.StdEncoding.EncodeToString(sum[:]))
		}
	}
	if len(keys) > 0 {
		launch.Args = append(launch.Args, "--ignore-certificate-errors-spki-list="+strings.Join(keys, ","))
	}
	return launch
}
