package session

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestRiskReadsTheRealTarget(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		role, name string
		risky      bool
	}{
		{Click, "button", "Place ORDER now", true},
		{Click, "button", "立即支付", true},
		{Click, "button", "删 除", true},
		{Click, "button", "De\u00adlete", true},
		{Click, "checkbox", "I agree", true},
		{Press, "textbox", "Send a message", true},
		{Click, "link", "Borders and display", false},
		{Hover, "button", "Pay", false},
		{Type, "textbox", "Order number", false},
	} {
		risk := riskOf(Action{Kind: c.kind}, &Target{Element: Element{Role: c.role, Name: c.name}}, nil, DefaultRiskyWords())
		if (risk != "") != c.risky {
			t.Errorf("%s %q: risk %q", c.kind, c.name, risk)
		}
	}
	if risk := riskOf(Action{Kind: Dialog, Value: "accept"}, nil, &PageDialog{Type: "confirm", Message: "Delete it?"}, DefaultRiskyWords()); risk == "" {
		t.Error("accepting a deletion is not risky")
	}
}

func TestOnlyPlainGraphQLQueriesPassUnasked(t *testing.T) {
	for document, passes := range map[string]bool{
		`{ cart { id } }`: true,
		`query Q($f: F = {a: "mutation"}) { x(a: "}") } fragment F on T { mutation }`: true,
		"# mutation\nquery { a }":      true,
		`mutation { buy }`:             false,
		`query A { a } mutation B {b}`: false,
		"query { a # }\n} mutation{b}": false,
		`kettle`:                       false,
		`query kettle`:                 false,
		``:                             false,
	} {
		body, _ := json.Marshal([]map[string]string{{"query": document}})
		if got := (Request{Method: "POST", Body: body}).harmless(requestBody{}, false) != ""; got != passes {
			t.Errorf("%q passes: %v", document, got)
		}
	}
	for _, body := range []string{`{"query": "{a}", "buy": true}`, `[{"query": "{a}"}, {"query": "mutation{b}"}]`, `{"extensions": {}}`, `[]`, `null`} {
		if why := (Request{Method: "POST", Body: []byte(body)}).harmless(requestBody{}, false); why != "" {
			t.Errorf("%s passes as %s", body, why)
		}
	}
}

func TestBodiesAreDecodedAndMasked(t *testing.T) {
	mask := NewMask([]Secret{{Name: "PW", Value: "p&ss word"}})
	multipart := "--b\r\nContent-Disposition: form-data; name=\"pw\"\r\n\r\np&ss word\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"cv\"; filename=\"cv.pdf\"\r\n\r\n123\r\n--b--\r\n"
	for _, c := range []struct{ contentType, body, want string }{
		{"application/x-www-form-urlencoded; charset=UTF-8", "city=%E4%B8%8A%E6%B5%B7&pw=p%26ss+word", "city=上海\npw={{PW}}"},
		{"application/json", `{"pw":"p\u0026ss word"}`, "{\n  \"pw\": \"{{PW}}\"\n}"},
		{"multipart/form-data; boundary=b", multipart, "pw={{PW}}\ncv=(file \"cv.pdf\", 3 bytes)"},
		{"", "\x1f\x8b\xff", "(3 bytes that are not text)"},
	} {
		request := Request{ContentType: c.contentType, Body: []byte(c.body)}
		view := viewBody(request, request.decodeBody(), mask)
		if _, whole := view.brief(), view.whole(); whole != c.want {
			t.Errorf("%s: %q, want %q", c.contentType, whole, c.want)
		}
	}
}

func TestOnlyAClockMakesDifferentTextClose(t *testing.T) {
	for texts, want := range map[[2]string]Fidelity{
		{"Saved at 12:01:05", "Saved at 12:01:09"}: FidelityClose,
		{"took 31 ms", "took 4 ms"}:                FidelityClose,
		{"Cart: 5", "Cart: 20"}:                    FidelityDiverged,
		{"5 socks", "6 socks"}:                     FidelityDiverged,
	} {
		found := finding{fidelity: FidelityExact}
		if found.compareText("text", texts[0], texts[1]); found.fidelity != want || !strings.Contains(found.differences[0], texts[1]) {
			t.Errorf("%q: %+v, want %s", texts, found, want)
		}
	}
}

func TestTheTapeLeavesMediaOutFirst(t *testing.T) {
	log := newEventLog(1, 100)
	var gaps []TapeStatus
	for _, entry := range []TapeEntry{{Body: make([]byte, 40), Media: true}, {Body: make([]byte, 20), Media: true}, {Body: make([]byte, 50)}, {Body: make([]byte, 11)}} {
		log.addTape(entry)
		gaps = append(gaps, log.tapeGaps)
	}
	if len(log.tape) != 2 || gaps[0] != "" || gaps[2] != TapeNoMedia || gaps[3] != TapeFull {
		t.Errorf("%d entries, gaps %q", len(log.tape), gaps)
	}
}
