package rodscreen_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tabstep/tabstep/rodscreen"
	"github.com/tabstep/tabstep/session"
)

// certificate returns one for 127.0.0.1 that signer has signed, or else that has signed itself.
func certificate(t *testing.T, name string, isAuthority bool, signer *tls.Certificate) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: isAuthority, BasicConstraintsValid: true,
	}
	made := &tls.Certificate{PrivateKey: key, Leaf: template}
	if signer == nil {
		signer = made
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	must(t, err)
	made.Certificate = [][]byte{der}
	made.Leaf, err = x509.ParseCertificate(der)
	must(t, err)
	return made
}

func serveTLS(t *testing.T, own *tls.Certificate) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "<!doctype html><p>%s; %s", r.UserAgent(), r.Header.Get("Accept-Language"))
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{*own}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestBrowserSettingsReachThePage(t *testing.T) {
	t.Parallel()
	authority := certificate(t, "authority", true, nil)
	trusted := []*tls.Certificate{authority, certificate(t, "own", false, nil), certificate(t, "own authority", true, nil),
		certificate(t, "leaf alone", false, certificate(t, "unknown", true, nil))}
	settings := &session.BrowserSettings{
		UserAgent: "Pocket/1", Scale: 3, Mobile: true, Touch: true, Locale: "de-CH", Timezone: "Asia/Tokyo",
		Grants: []string{"notifications"}, Geolocation: &session.Geolocation{Latitude: 35.5, Longitude: 139.5},
	}
	for _, one := range trusted {
		settings.CACerts += string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: one.Certificate[0]}))
	}
	// The page has no viewport tag, so a phone lays it out 980 px wide and shrinks it.
	site := servePages(t, map[string]string{"/": `<body style="margin:0;height:6000px"><p id="said"></p>
		<button style="position:absolute;left:800px;top:3000px;width:30px;height:30px;padding:0" onclick="said.textContent = 'far hit'">Far</button>
		<button style="position:absolute;left:490px;top:490px;width:49px;height:49px" onclick="navigator.geolocation.getCurrentPosition((at) =>
		said.textContent = [at.coords.latitude, navigator.maxTouchPoints > 0, devicePixelRatio, navigator.language, new Date(0).getHours(), (0.5).toLocaleString()].join(' '))">Ask</button>`})
	b := openBench(t, rodscreen.Options{Width: 400, Height: 700, Settings: settings}, site)
	frame := b.observe()
	if size, err := frame.Picture.Pixels(); err != nil || size.Rect.Dx() != 400 || frame.Elements[0].Box != (session.Box{X: 200, Y: 200, Width: 20, Height: 20}) {
		t.Errorf("the elements are %+v (%v)", frame.Elements, err)
	}
	b.contains(b.do(`{"action": "click", "x": 210, "y": 210}`), `button "Ask"`, "35.5 true 3 de-CH 9 0.5")
	b.contains(b.do(`{"action": "click", "name": "Far"}`), "far hit")
	b.contains(b.do(`{"action": "scroll", "value": -200}`), "Scrolled up by 200 px")

	for _, own := range append(trusted[1:], certificate(t, "signed", false, authority)) {
		t.Log(own.Leaf.Subject)
		b.visit(serveTLS(t, own))
		b.contains(b.observe().Tree, "Pocket/1; de-CH")
	}
	stranger := serveTLS(t, certificate(t, "stranger", false, nil))
	_, err := b.screen.Do(t.Context(), b.locate(`{"action": "navigate", "value": "`+stranger+`"}`))
	b.contains(fmt.Sprint(err), "not trusted")
}
