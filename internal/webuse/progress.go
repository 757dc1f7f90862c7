package webuse

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// progress keeps a client from giving up on a call: it reports at once when
// the call starts to wait for something, and then at every heartbeat.
type progress struct {
	messages chan string
	stop     func()
}

func startProgress(ctx context.Context, request *mcp.CallToolRequest, heartbeat time.Duration) *progress {
	token := request.Params.GetProgressToken()
	if token == nil {
		return &progress{stop: func() {}}
	}
	p := &progress{messages: make(chan string, 1)}
	done := make(chan struct{})
	var sender sync.WaitGroup
	p.stop = func() {
		close(done)
		sender.Wait()
	}
	sender.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		params := mcp.ProgressNotificationParams{ProgressToken: token, Message: "working"}
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			case message := <-p.messages:
				if message == params.Message {
					continue
				}
				params.Message = message
			}
			params.Progress++
			// A client that is gone is noticed by the call's context.
			_ = request.Session.NotifyProgress(ctx, new(params))
		}
	})
	return p
}

// report says what the call waits for. It replaces a message not yet sent.
func (p *progress) report(message string) {
	if p.messages == nil {
		return
	}
	select {
	case <-p.messages:
	default:
	}
	p.messages <- message
}
