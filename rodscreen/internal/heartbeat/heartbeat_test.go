package heartbeat

import "testing"

func TestHeartbeatsOfCommonProtocols(t *testing.T) {
	for _, message := range []string{
		"ping", "PONG", "__ping__", "keep-alive 17", "heartbeat:1700000000000", "\n", "", "2", "3", "{\"type\":6}\x1e",
		`{"type":"ping"}`, `{"type": "pong", "payload": {}}`, `{"event":"pusher:ping","data":{}}`, `{"ping":1700000000}`,
		`{"msg":"pong","id":"x7"}`, `{"jsonrpc":"2.0","method":"ping","id":4}`, `{"op":"heartbeat","at":"2025-01-01T10:00:00Z"}`,
		`[null,"7","phoenix","heartbeat",{}]`, `{"topic":"phoenix","event":"heartbeat","payload":{},"ref":"9"}`,
	} {
		if !Is([]byte(message)) {
			t.Errorf("%q is not taken for a heartbeat", message)
		}
	}
}

func TestMessagesThatCarrySomething(t *testing.T) {
	for _, message := range []string{
		"buy", "7", "ping ada", "ping 张三", "shipping", `42["ping","ada"]`, `{"type":"chat","text":"ping"}`, `{"text":"ping"}`,
		`{"type":"ping","user":"ada"}`, `{"type":"delete","id":4}`, `{}`, `["4","5","room:1","shout",{}]`, "\x00\x01",
	} {
		if Is([]byte(message)) {
			t.Errorf("%q is taken for a heartbeat", message)
		}
	}
}

func TestAPagesOwnHeartbeatIsLearntOnlyBeforeTheFirstStep(t *testing.T) {
	var set Set
	set.Include("ws://a.test/", []byte("tick 1"), true)
	set.StopLearning()
	if !set.Include("ws://a.test/", []byte("tick 25"), true) || set.Include("ws://a.test/", []byte("tick 26"), false) {
		t.Error("a timer's message is not told from a step's")
	}
	for range 2 {
		if set.Include("ws://a.test/", []byte("delete 7"), true) {
			t.Error("a message was learnt after the first step")
		}
	}
}
