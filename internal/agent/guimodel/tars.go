package guimodel

import (
	"github.com/tabstep/tabstep/internal/agent/computer"
	"github.com/tabstep/tabstep/internal/agent/llm"
	"github.com/tabstep/tabstep/internal/agent/tars"
)

func tarsGuide(llm.Space) string {
	return `## Output Format
Thought: what you see, and what you do next
Action: one of the calls below

## Action Space
click(start_box='<|box_start|>(x1,y1)<|box_end|>')
left_double(start_box='<|box_start|>(x1,y1)<|box_end|>')
right_single(start_box='<|box_start|>(x1,y1)<|box_end|>')
drag(start_box='<|box_start|>(x1,y1)<|box_end|>', end_box='<|box_start|>(x2,y2)<|box_end|>')
hotkey(key='ctrl a') # keys that are pressed together, with spaces between them
type(content='text') # types at the focus; a final \n presses Enter
scroll(start_box='<|box_start|>(x1,y1)<|box_end|>', direction='down') # or up, left, right
navigate(content='https://example.com')
navigate_back()
answer_dialog(accept='true', content='the text for a prompt') # 'false' cancels
wait() # five seconds
call_user(content='a question for the operator')
give_up(content='why the task cannot be done')
finished(content='your answer') # only when the page shows that the task is done`
}

func readTARS(reply *computer.Reply, answer string, pointer *computer.Pointer) error {
	thought, calls, err := tars.Parse(answer)
	reply.Text = thought
	for _, call := range calls {
		reply.Calls = append(reply.Calls, computer.Call{Name: call.Name, Proposals: call.Propose(pointer, thought)})
	}
	return err
}
