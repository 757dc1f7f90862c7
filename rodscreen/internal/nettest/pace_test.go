package nettest

import "testing"

func TestAClickWaitsForTheTransitionThatItsHoverBegan(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/hover.html"), setup{})
	r.do(click("Grow"))
	r.shows("grown")
	r.rewindExactly(s, r.do(look).ID)
}

func TestAWorkerThatStartsLaterInARewindKeepsItsRandomness(t *testing.T) {
	t.Parallel()
	s := serve(t)
	r := open(t, s.at("shop", "/late.html"), setup{})
	s.await(1, "GET /late.js")
	r.rewindExactly(s, r.do(`{"action":"wait","value":0.5}`, click("Draw"), until("drew"), look).ID)
}
