package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/plainjson"
	"github.com/tabstep/tabstep/session"
)

const maxPauses = 4

// call is the requests of one turn: one, unless the reply or a refusal asks for more.
type call struct {
	agent  *Agent
	setup  setup
	past   *conversation
	added  record
	turn   *session.Turn
	report func(string)
}

// finish asks until Claude's turn has ended, and completes c.added. A problem
// says why nothing in the reply may be done.
func (c *call) finish(ctx context.Context) (problem string, err error) {
	limit := c.agent.maxOutput()
	for {
		reply, err := c.ask(ctx, limit)
		if err != nil {
			if err = c.recover(err); err != nil {
				return "", err
			}
			continue
		}
		switch reply.StopReason {
		case stopToolUse, stopEndTurn, stopSequence:
			return c.keep(reply), nil
		case stopPauseTurn:
			if problem := c.keep(reply); problem != "" || slices.ContainsFunc(c.added.reply(), replyBlock.isCall) {
				return problem, nil
			}
			if len(c.added.Messages) > maxPauses {
				return "Your turn paused again and again, and nothing was done. Go on with the task.", nil
			}
		case stopMaxTokens:
			if c.agent.settings.MaxOutput != 0 || limit >= llm.RaisedMaxOutput {
				c.appendReply(nil)
				return llm.CutOff, nil
			}
			limit *= 2
		case stopContextFull:
			if err := c.shrink(); err != nil {
				return "", err
			}
		case stopRefusal:
			details := strings.Trim(reply.StopDetails.Category+": "+llm.Clip(reply.StopDetails.Explanation, 300), ": ")
			return "", llm.Declined(details)
		default:
			return "", fmt.Errorf("the model stopped for a reason that this version does not know, %.40q, so nothing was done", reply.StopReason)
		}
	}
}

func (c *call) ask(ctx context.Context, limit int) (*response, error) {
	c.turn.Sent = c.sent()
	reply, err := c.agent.send(ctx, c.report, c.turn, request{
		MaxTokens: limit, System: []block{textBlock(c.setup.system)}, Tools: c.setup.tools(), Messages: c.past.with(c.added).messages,
	})
	if err != nil {
		return nil, err
	}
	c.turn.Reply = transcript(reply.Content)
	tokens := reply.tokens
	c.added.Tokens = tokens.Input + tokens.CacheRead + tokens.CacheWrite + tokens.Output
	return reply, nil
}

// sent lists what this turn adds to the conversation.
func (c *call) sent() []session.Part {
	var parts []session.Part
	if c.past == nil {
		parts = []session.Part{{Role: llm.System, Text: c.setup.system}, {Role: "tools", Text: plainjson.Text(c.setup.tools())}}
	}
	if c.added.Prunes {
		parts = append(parts, session.Part{Role: "note", Text: "From here on, the earlier turns are sent without " +
			"their thinking, most screenshots and the bulk of their results."})
	}
	for _, each := range c.added.Messages {
		parts = append(parts, shownParts(each.Role, each.Blocks)...)
		if each.Role == llm.Assistant {
			parts = append(parts, session.Part{Role: each.Role, Text: transcript(each.Verbatim)})
		}
	}
	return parts
}

// recover returns nil if the request has been changed so that it may be accepted.
func (c *call) recover(err error) error {
	failure, refused := llm.Refusal(err)
	switch {
	case !refused:
	case failure.Names("browser_state") && c.setup.browserState:
		failure.Fix = "this server, probably a relay, does not take the browser_state block: pass --no-browser-state"
	case failure.Status == http.StatusRequestEntityTooLarge || failure.Mentions("too long", "context window", "too many images"):
		return c.shrink()
	case failure.Mentions("bound to a different conversation", "signature") && c.past != nil:
		return c.shrink() // which drops all thinking
	case failure.Mentions("toolset"):
		failure.Fix = "check that this model and server support " + c.setup.version
	}
	return err
}

func (c *call) shrink() error {
	if c.past == nil || c.added.Prunes {
		return computer.ErrTooLong
	}
	c.added.Prunes, c.added.Messages = true, c.added.Messages[:1]
	return nil
}

// keep adds the reply to the conversation, unless the API would refuse it there for ever.
func (c *call) keep(reply *response) (problem string) {
	blocks := slices.DeleteFunc(reply.Content, func(raw json.RawMessage) bool {
		read := readBlock(raw)
		return read.Type == "" || read.Type == "text" && strings.TrimSpace(read.Text) == ""
	})
	if err := usable(blocks, reply.StopReason); err != nil {
		c.appendReply(nil)
		return fmt.Sprintf("Your reply could not be used, and nothing was done: %v. Go on with the task, or say that it is finished.", err)
	}
	c.appendReply(blocks)
	return ""
}

func (c *call) appendReply(blocks []json.RawMessage) {
	c.added.Messages = append(c.added.Messages, message{Role: llm.Assistant, Verbatim: orPlaceholder(blocks)})
}

func usable(blocks []json.RawMessage, stop string) error {
	calls, hasText := map[string]bool{}, false
	for _, raw := range blocks {
		read := readBlock(raw)
		hasText = hasText || read.Type == "text"
		if !read.isCall() {
			continue
		}
		if read.ID == "" || read.Name == "" || calls[read.ID] || !strings.HasPrefix(string(read.Input), "{") {
			return errors.New("a call lacks its name, its input or an id of its own")
		}
		calls[read.ID] = true
	}
	switch {
	case len(calls) > 0 || stop == stopPauseTurn:
		return nil
	case stop == stopToolUse:
		return errors.New("it holds no call")
	case !hasText:
		return errors.New("it was empty")
	}
	return nil
}
