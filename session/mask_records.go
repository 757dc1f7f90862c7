package session

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"
)

// rewrite applies change to each of the texts.
func rewrite(change func(string) string, texts ...*string) {
	for _, text := range texts {
		*text = change(*text)
	}
}

// rewritten returns a copy with change applied to each free text.
func (a Action) rewritten(change func(string) string) Action {
	rewrite(change, &a.Selector, &a.Name, &a.Row, &a.Frame, &a.Value, &a.Until, &a.Answer, &a.Reason)
	a.Paths = mapped(a.Paths, change)
	if a.To != nil {
		a.To = new(*a.To)
		rewrite(change, &a.To.Selector, &a.To.Name, &a.To.Row, &a.To.Frame)
	}
	return a
}

func (t *Target) rewritten(change func(string) string) *Target {
	if t == nil {
		return nil
	}
	t = new(*t)
	rewrite(change, &t.Name, &t.Value, &t.Row, &t.Replaces, &t.Selector, &t.FrameURL, &t.Link)
	return t
}

// Run returns a masked copy.
func (m *Mask) Run(run Run) Run {
	rewrite(m.Text, &run.Task, &run.URL, &run.Summary)
	run.Allow, run.Deny = mapped(run.Allow, m.Text), mapped(run.Deny, m.Text)
	run.Checks = slices.Clone(run.Checks)
	for i := range run.Checks {
		rewrite(m.Text, &run.Checks[i].Want, &run.Checks[i].Detail)
	}
	return run
}

// Branch returns a masked copy.
func (m *Mask) Branch(branch Branch) Branch {
	rewrite(m.Text, &branch.Task, &branch.Summary)
	branch.Differences, branch.Settings = mapped(branch.Differences, m.Text), mapped(branch.Settings, m.Text)
	branch.Notes = mapped(branch.Notes, m.Text)
	branch.Checks = m.Run(Run{Checks: branch.Checks}).Checks
	branch.Expects = mapped(branch.Expects, func(expected Expectation) Expectation { return Expectation{expected.Kind, m.Text(expected.Want)} })
	return branch
}

// Step returns a masked copy.
func (m *Mask) Step(step *Step) *Step {
	step = new(*step)
	step.Action = step.Action.rewritten(m.Text)
	if step.Proposed != nil {
		step.Proposed = new(step.Proposed.rewritten(m.Text))
	}
	if step.Target != nil {
		target := step.Target
		step.Target = target.rewritten(m.pageText)
		step.Target.Value, step.Target.Replaces = m.fieldValue(target.Value, target.Name, target.Ref), m.fieldValue(target.Replaces, target.Name, target.Ref)
	}
	step.Instructions = mapped(step.Instructions, m.Text)
	rewrite(m.Text, &step.Reason, &step.Risk, &step.Note)
	rewrite(m.pageText, &step.Result, &step.URL)
	return step
}

// Turn returns a masked copy. Its Wire is left as it is.
func (m *Mask) Turn(turn *Turn) *Turn {
	turn = new(*turn)
	turn.Sent = slices.Clone(turn.Sent)
	for i := range turn.Sent {
		rewrite(m.Text, &turn.Sent[i].Text)
	}
	rewrite(m.Text, &turn.Reply, &turn.Checklist)
	return turn
}

// Event returns a masked copy.
func (m *Mask) Event(event Event) Event {
	rewrite(m.Traffic, &event.Text, &event.URL)
	if event.Download != nil {
		event.Download = new(*event.Download)
		rewrite(m.Text, &event.Download.Name)
	}
	return event
}

// Frame returns a masked copy, with each place that shows a secret painted
// over. If the picture cannot be decoded to do so, the copy has none.
func (m *Mask) Frame(frame *Frame) *Frame {
	frame = new(*frame)
	var exposed []Box
	frame.Text, exposed = m.textBoxes(frame.Text)
	frame.Elements = slices.Clone(frame.Elements)
	for i := range frame.Elements {
		element := &frame.Elements[i]
		if value := m.fieldValue(element.Value, element.Name, element.Ref); value != element.Value {
			exposed = append(exposed, element.Box)
			hideShown(frame.Text, element.Box, element.Value, value)
			element.Value = value
		}
		rewrite(m.Text, &element.Name, &element.Value, &element.Row)
	}
	for _, input := range frame.Inputs {
		if input.Box == (Box{}) {
			continue
		}
		if value := m.fieldValue(input.Value, input.Label, input.Ref); value != input.Value {
			exposed = append(exposed, input.Box)
			hideShown(frame.Text, input.Box, input.Value, value)
		}
	}
	frame.Inputs, frame.Tabs = nil, slices.Clone(frame.Tabs)
	for i := range frame.Tabs {
		rewrite(m.pageText, &frame.Tabs[i].URL, &frame.Tabs[i].Title)
	}
	if frame.Dialog != nil {
		frame.Dialog = new(*frame.Dialog)
		rewrite(m.Text, &frame.Dialog.Message, &frame.Dialog.Default)
	}
	rewrite(m.pageText, &frame.URL, &frame.Title, &frame.Tree, &frame.Problem)
	if len(exposed) > 0 && frame.Picture != nil {
		frame.Picture = covered(frame.Picture, exposed)
	}
	return frame
}

// textBoxes masks the boxes and returns those that showed a secret. They are
// searched as one text, since a secret may wrap or be split by markup.
func (m *Mask) textBoxes(boxes []TextBox) ([]TextBox, []Box) {
	if boxes = slices.Clone(boxes); m == nil {
		return boxes, nil
	}
	var joined strings.Builder
	starts := make([]int, len(boxes))
	for i, box := range boxes {
		starts[i] = joined.Len()
		joined.WriteString(box.Text)
	}
	var exposed []Box
	for _, secret := range slices.Backward(m.find(joined.String(), noTokens)) {
		replacement := placeholder(secret.name)
		for i := range boxes {
			text := boxes[i].Text
			from, to := max(secret.start-starts[i], 0), min(secret.end-starts[i], len(text))
			if from < to {
				boxes[i].Text, replacement = text[:from]+replacement+text[to:], ""
				exposed = append(exposed, boxes[i].Box)
			}
		}
	}
	return boxes, exposed
}

// hideShown masks the text that a field paints of its value.
func hideShown(boxes []TextBox, field Box, value, masked string) {
	for i, box := range boxes {
		if box.Text == value && box.Box.Rect().Overlaps(field.Rect()) {
			boxes[i].Text = masked
		}
	}
}

func covered(picture *Picture, boxes []Box) *Picture {
	source, err := picture.Pixels()
	if err != nil {
		return nil
	}
	pixels := &image.RGBA{Pix: slices.Clone(source.Pix), Stride: source.Stride, Rect: source.Rect}
	ink := image.NewUniform(color.RGBA{R: 0x44, G: 0x44, B: 0x4c, A: 0xff})
	for _, box := range boxes {
		draw.Draw(pixels, box.Rect().Inset(-2), ink, image.Point{}, draw.Src)
	}
	return PictureFromImage(pixels)
}
