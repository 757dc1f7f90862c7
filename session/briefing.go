package session

import "slices"

// NoticeKind says what a [Notice] is about.
type NoticeKind string

// The kinds of notice.
const (
	NoticeRewind    NoticeKind = "rewind"     // the operator rewound the browser
	NoticeGoingLive NoticeKind = "going_live" // how a rewound page is out of step with its servers, and what became of its connections
	NoticeStop      NoticeKind = "stop"       // the operator stopped the run for a while
	NoticeRefusal   NoticeKind = "refusal"    // a request was refused between steps
	NoticeNewTask   NoticeKind = "new_task"   // the task has ended, and Situation.Task is the next
)

// Notice is something that the session tells the agent. Text is for a model to
// read, and its wording may change; programs go by Kind.
type Notice struct {
	Kind NoticeKind
	Text string
}

// maxRefusals is how many refusals one result lists; the log has them all.
const maxRefusals = 5

// refusal is a request that was not sent, for the agent to read about.
type refusal struct {
	sentence        string
	topLevel, write bool
}

// briefing holds what the agent has not been told yet. It is part of liveState.
type briefing struct {
	instructions []string
	notices      []Notice
	// refusals go into the result of the running step, or else become notices.
	refusals []refusal
}

func (b *briefing) instruct(text string) {
	if text != "" {
		b.instructions = append(slices.Clip(b.instructions), text)
	}
}

func (b *briefing) notify(kind NoticeKind, text string) {
	b.notices = append(b.notices, Notice{kind, text})
}

// fill puts the briefing, masked, into a situation.
func (b *briefing) fill(situation *Situation, mask *Mask) {
	situation.Instructions = mapped(b.instructions, mask.Text)
	for _, notice := range b.notices {
		notice.Text = mask.Text(notice.Text)
		situation.Notices, situation.TypedNotices = append(situation.Notices, notice.Text), append(situation.TypedNotices, notice)
	}
}

// delivered drops what the agent was given in situation, and keeps what came since.
func (b *briefing) delivered(situation Situation) {
	b.instructions, b.notices = b.instructions[len(situation.Instructions):], b.notices[len(situation.Notices):]
}

// addRefusal keeps one more than a result lists, so that the result can say there were more.
func (b *briefing) addRefusal(refused refusal) {
	switch {
	case slices.Contains(b.refusals, refused):
	case refused.topLevel:
		b.refusals = slices.Insert(b.refusals[:min(len(b.refusals), maxRefusals)], 0, refused)
	case len(b.refusals) <= maxRefusals:
		b.refusals = append(b.refusals, refused)
	}
}

func (b *briefing) takeRefusals() []refusal {
	refusals := b.refusals
	b.refusals = nil
	return refusals
}

// noticeRefusals turns the refusals that belong to no step into notices.
func (b *briefing) noticeRefusals() {
	for _, sentence := range describeRefusals(b.takeRefusals()) {
		b.notify(NoticeRefusal, "In the background: "+sentence)
	}
}

func describeRefusals(refusals []refusal) []string {
	var sentences []string
	for _, refused := range refusals[:min(len(refusals), maxRefusals)] {
		sentences = append(sentences, refused.sentence)
	}
	if len(refusals) > maxRefusals {
		sentences = append(sentences, "More requests were refused.")
	}
	return sentences
}
