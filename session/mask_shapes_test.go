package session_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
	"github.com/tabstep/tabstep/session"
)

func maskOf(value string) *session.Mask {
	return session.NewMask([]session.Secret{{Name: "KEY", Value: value}})
}

func TestMaskKnowsASecretThatAPageReshaped(t *testing.T) {
	for _, test := range [][3]string{
		{"5555444433331111", "card 5555 4444 3333 1111.", "card {{KEY}}."},
		{"5555444433331111", "n=5555+4444%203333-1111&x=1", "n={{KEY}}&x=1"},
		{"5555 4444 3333 1111", `{"n":5555444433331111}`, `{"n":{{KEY}}}`},
		{"4155550199", "call (415) 555-0199", "call ({{KEY}}"},
		{"de89370400440532013000", "DE89&nbsp;3704 0044 0532 0130 00", "{{KEY}}"},
		{"480716", "[\n  \"4\",\n  \"8\",\n  \"0\",\n  \"7\",\n  \"1\",\n  \"6\"\n]", "[\n  \"{{KEY}}\"\n]"},
		{"4807", "a=4&b=8&c=0&d=7&page=4", "a={{KEY}}&b={{KEY}}&c={{KEY}}&d={{KEY}}&page=4"},
		{"480716", `{"first": 480, "second": "716"}`, `{"first": {{KEY}}, "second": "{{KEY}}"}`},
		{"480716", "name=\"a\"\r\n\r\n480\r\n--b\r\nname=\"c\"\r\n\r\n716\r\n", "name=\"a\"\r\n\r\n{{KEY}}\r\n--b\r\nname=\"c\"\r\n\r\n{{KEY}}\r\n"},
		{"Tr0ub4dor&3-horse", "/in?user=ada&p=Tr0ub4do", "/in?user=ada&p={{KEY}}"},
		{"Tr0ub4dor", "0x" + hex.EncodeToString([]byte("Tr0ub4dor")), "0x{{KEY}}"},
		{"Grüße-aus-Köln", "p=Gr%FC%DFe-aus-K%F6ln", "p={{KEY}}"},
		{"密码abc123", "p=%C3%DC%C2%EBabc123", "p={{KEY}}"},
		{"密码abc123", "p=%26%2323494%3B%26%2330721%3Babc123", "p={{KEY}}"},
		{"密码abc123", "p=%u5BC6%u7801abc123", "p={{KEY}}"},
		{"アクセス-77", "p=%83A%83N%83Z%83X-77", "p={{KEY}}"},
	} {
		mask := maskOf(test[0])
		if got := mask.Text(test[1]); got != test[2] || mask.Text(got) != got {
			t.Errorf("%q in %q: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}

func TestMaskLeavesWhatOnlyResemblesASecret(t *testing.T) {
	for secret, text := range map[string]string{
		"480716":       "Page 4 of 8, 0 left; 7 items, 16 kg. a=4&b=8 Order 1480 7160",
		"Password!":    "Password: forgot your password?",
		"password1234": "type=password",
		"7":            "7 days",
	} {
		if got := maskOf(secret).Text(text); got != text {
			t.Errorf("%q changed %q to %q", secret, text, got)
		}
	}
}

func TestMaskFindsASecretAnywhereInBase64(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-zA-Z0-9]{8,20}[!é?]?`).Draw(t, "secret")
		around := rapid.StringMatching(`[ -~]{0,9}`)
		encoding := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "encoding")
		encoded := encoding.EncodeToString([]byte(around.Draw(t, "before") + secret + around.Draw(t, "after")))
		before, after, masked := strings.Cut(maskOf(secret).Text(encoded), "{{KEY}}")
		if hidden := len(encoded) - len(before) - len(after); !masked || hidden < len(secret)*4/3-4 {
			t.Fatalf("%s was masked as %s…%s", encoded, before, after)
		}
	})
}

func TestTrafficHidesWellKnownTokensWithNoSecretGiven(t *testing.T) {
	var mask *session.Mask
	for text, want := range map[string]string{
		"GET /a?access_token=abc123XYZ&page=2 (HTTP 200)":                            "GET /a?access_token={{TOKEN}}&page=2 (HTTP 200)",
		"https://a.test/#id_token=eyJhbGciOi.x.y":                                    "https://a.test/#id_token={{TOKEN}}",
		"/in?next=%2Fb%3Fapi_key%3Dk-12345%26x%3D1":                                  "/in?next=%2Fb%3Fapi_key%3D{{TOKEN}}%26x%3D1",
		"wss://ada:p%40ss@a.test/x":                                                  "wss://ada:{{PASSWORD}}@a.test/x",
		"user%5Bpassword%5D=x&user%5Bname%5D=ada":                                    "user%5Bpassword%5D={{PASSWORD}}&user%5Bname%5D=ada",
		`{"refreshToken": "r\"1//0g", "id": 7}`:                                      `{"refreshToken": "{{TOKEN}}", "id": 7}`,
		`{"body":"{\"client_secret\":\"s3cr3t\"}"}`:                                  `{"body":"{\"client_secret\":\"{{TOKEN}}\"}"}`,
		`{"auth":"2ludCNyi3y3qxoIT/FIDY+h1K=","via":{"auth":"two_factor_by_phone"}}`: `{"auth":"{{TOKEN}}","via":{"auth":"two_factor_by_phone"}}`,
		"/cb?code=4-0AX4XfWh8Zk2m9Qw&state=1":                                        "/cb?code={{TOKEN}}&state=1",
		"/a?code=DE&token=1&pageToken=CAUQAA123&key=PROJ-1234":                       "/a?code=DE&token=1&pageToken=CAUQAA123&key=PROJ-1234",
		`{"code":"print(1234567890123456)","url":"http://a.test:80"}`:                `{"code":"print(1234567890123456)","url":"http://a.test:80"}`,
	} {
		if got := mask.Traffic(text); got != want || mask.Traffic(got) != got {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyTextIsMaskedAndNoPlaceholderIsMaskedAgain(t *testing.T) {
	mask := session.NewMask([]session.Secret{{Name: "KEY", Value: "480716"}, {Name: "PIN", Value: "4", Field: "a"}})
	parts := []string{"=", ":", `"`, `\`, "'", "%3D", "%26", "%", "&", "?", "://", "@", "a", `"a"`, "name", "\r\n\r\n", "4", "80716", "password", "密", "\xff", " "}
	proptest.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 12).Draw(t, "text"), "")
		if once := mask.Traffic(text); strings.Contains(once, "480716") || strings.Count(mask.Traffic(once), "{{{{") > strings.Count(once, "{{{{") {
			t.Fatalf("%q was masked as %q, and then as %q", text, once, mask.Traffic(once))
		}
	})
}

func BenchmarkMaskTraffic(b *testing.B) {
	mask := maskOf("Tr0ub4dor&3")
	for name, unit := range map[string]string{"json": `{"id":17,"name":"Ada Lovelace"},`, "equals": "a=", "quotes": `=\"`, "escaped": "a%3D"} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				for b.Loop() {
					mask.Traffic(text)
				}
			})
		}
	}
}
