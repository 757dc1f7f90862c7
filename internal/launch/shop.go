package launch

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tabstep/tabstep/assets"
	"github.com/tabstep/tabstep/recorder"
	"github.com/tabstep/tabstep/session"
)

// ServeShop serves the built-in shop on a loopback port; 0 is any free one.
func ServeShop(port int) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return "", nil, fmt.Errorf("cannot serve the demo shop: %w; free that port, or try another", err)
	}
	server := &http.Server{Handler: assets.Shop(), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String() + "/", func() { _ = server.Close() }, nil
}

// ReopenShop serves the shop at the address that a stored run used, for a fork to go on live.
func ReopenShop(address string) (stop func(), err error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	port, _ := strconv.Atoi(parsed.Port())
	if _, stop, err = ServeShop(port); err != nil {
		return nil, fmt.Errorf("this run's demo shop needs port %d, which is taken; end the program that uses it", port)
	}
	return stop, nil
}

func shopMarker(library *recorder.Library, runID string) string {
	return filepath.Join(library.RunDir(runID), "demo-shop")
}

// RanOnShop reports whether a stored run used the built-in shop. It goes by
// the agent's name too, since an archive does not carry the marker.
func RanOnShop(library *recorder.Library, run session.Run) bool {
	_, unmarked := os.Stat(shopMarker(library, run.ID))
	return unmarked == nil || run.Agent == DemoAgent
}
