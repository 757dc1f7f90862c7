package network

import (
	"encoding/base64"
	"strings"
	"unicode"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tabstep/tabstep/rodscreen/internal/heartbeat"
	"github.com/tabstep/tabstep/rodscreen/internal/intercept"
	"github.com/tabstep/tabstep/session"
)

// socketLog records the WebSocket messages that leave without passing the gate,
// so that a rewind can list them. It belongs to the goroutine that handles events.
type socketLog struct {
	context *Context
	urls    map[proto.NetworkRequestID]string
}

func (l *socketLog) handleEvent(event *intercept.Event) {
	const text, binary = 1, 2
	switch event.Method {
	case "Network.webSocketCreated":
		l.urls[event.RequestID] = event.URL
	case "Network.webSocketClosed":
		delete(l.urls, event.RequestID)
	case "Network.webSocketFrameSent":
		payload := []byte(event.Response.PayloadData)
		if event.Response.Opcode == binary {
			payload, _ = base64.StdEncoding.DecodeString(event.Response.PayloadData) // the browser encoded it
		} else if event.Response.Opcode != text {
			return
		}
		if !heartbeat.Is(payload) {
			l.context.logUnasked(session.MethodMessage, l.urls[event.RequestID], payload)
		}
	}
}

// logBeacon records a beacon that has left, unless its body or its name says that it is a heartbeat.
func (c *Context) logBeacon(paused *intercept.Request) {
	address, _, _ := strings.Cut(paused.Request.URL, "?")
	body, name := paused.Body(), address[strings.LastIndex(address, "/")+1:]
	byName := len(body) == 0 && strings.ContainsFunc(name, unicode.IsLetter) && heartbeat.Is([]byte(name))
	if paused.Type == "Ping" && !byName && (len(body) == 0 || !heartbeat.Is(body)) {
		c.logUnasked(paused.Request.Method, paused.Request.URL, body)
	}
}

// logUnasked leaves the record to the gate if that is asked about messages and beacons.
func (c *Context) logUnasked(method, url string, body []byte) {
	if !c.messages.enabled {
		c.browser.gate.Log(session.Event{Kind: session.EventWrite, Method: method, URL: url, Text: string(body)})
	}
}
