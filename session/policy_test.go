package session

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabstep/tabstep/internal/proptest"
)

func policyOf(t *testing.T, policy Policy, start string) *sitePolicy {
	t.Helper()
	sites, err := newSitePolicy(policy, start, nil)
	if err != nil {
		t.Fatal(err)
	}
	return sites
}

func verdict(ask *address, refused error) string {
	switch {
	case refused != nil:
		return "refuse"
	case ask != nil:
		return "ask"
	}
	return "allow"
}

func TestPolicyJudgesByHowAURLIsReached(t *testing.T) {
	open := policyOf(t, Policy{Sites: []string{"docs.example", "localhost:3000"}, Deny: []string{"ads.shop.example"}}, "https://www.shop.example/")
	anywhere := policyOf(t, Policy{Sites: []string{"*"}, OwnPorts: []int{7000}}, "http://127.0.0.1:8000/")
	strict := policyOf(t, Policy{Allow: []string{"*.Shop.Example.", "http://[::1]:81/"}, Deny: []string{"ads.shop.example"}, Sites: []string{"*"}}, "")
	empty := policyOf(t, Policy{Allow: []string{}}, "")
	for _, c := range []struct {
		policy *sitePolicy
		url    string
		want   string // as a subresource, by the page, by navigate
	}{
		{open, "https://pay.shop.example/", "allow allow allow"},
		{open, "https://cdn.example/x.js", "allow ask ask"},
		{open, "https://a.docs.example/", "allow allow allow"},
		{open, "https://notdocs.example/", "allow ask ask"},
		{open, "wss://x.ads.shop.example/", "refuse refuse refuse"},
		{open, "http://localhost:3000/", "allow allow allow"},
		{open, "http://localhost:3001/", "refuse refuse ask"},
		{open, "http://10.1.2.3/", "refuse refuse ask"},
		{open, "http://[::ffff:192.168.0.1]/", "refuse refuse ask"},
		{open, "http://169.254.1.1/", "refuse refuse refuse"},
		{open, "data:text/html,hi", "refuse refuse refuse"},
		{anywhere, "https://any.example/", "allow allow allow"},
		{anywhere, "http://127.0.0.2:8000/", "refuse refuse ask"},
		{anywhere, "http://127.0.0.1:7000/", "refuse refuse refuse"},
		{strict, "https://a.shop.example/", "allow allow allow"},
		{strict, "http://[::1]:81/", "allow allow allow"},
		{strict, "https://ads.shop.example/", "refuse refuse refuse"},
		{strict, "https://shop.example.evil.example/", "refuse refuse refuse"},
		{strict, "http://localhost/", "refuse refuse refuse"},
		{empty, "https://shop.example/", "refuse refuse refuse"},
	} {
		var got []string
		for _, how := range []origin{bySubresource, byPage, byNavigate} {
			got = append(got, verdict(c.policy.judge(c.url, how)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", c.url, got, c.want)
		}
	}
}

func TestPolicyJudgesTheAddressThatIsDialled(t *testing.T) {
	sites := policyOf(t, Policy{Sites: []string{"*", "intranet.example"}, Deny: []string{"203.0.113.9"}, OwnPorts: []int{7000}}, "https://shop.example/")
	for _, c := range []struct {
		host, dialled string
		allowed       bool
	}{
		{"cdn.example", "203.0.113.1:443", true},
		{"cdn.example", "203.0.113.9:443", false},
		{"rebind.example", "127.0.0.1:80", false},
		{"rebind.example", "[::ffff:10.0.0.1]:80", false},
		{"rebind.example", "[64:ff9b::a00:1]:80", false},
		{"rebind.example", "100.64.0.1:80", false},
		{"wiki.intranet.example", "10.0.0.1:80", true},
		{"intranet.example", "127.0.0.1:7000", false},
		{"shop.example", "203.0.113.2:443", true},
		{"shop.example", "127.0.0.1:443", false},
	} {
		if err := sites.judgeDial(c.host, netip.MustParseAddrPort(c.dialled)); (err == nil) != c.allowed {
			t.Errorf("%s at %s: %v", c.host, c.dialled, err)
		}
	}
}

func TestOnceLastsUntilTheBrowserLeavesTheSite(t *testing.T) {
	sites := policyOf(t, Policy{}, "https://shop.example/")
	ask, _ := sites.judge("https://other.example/", byPage)
	sites.grant(ask, byPage, false)
	var got []string
	for _, url := range []string{"https://other.example/next", "https://shop.example/", "https://other.example/"} {
		got = append(got, verdict(sites.judge(url, byPage)))
	}
	if strings.Join(got, " ") != "allow allow ask" {
		t.Errorf("verdicts = %v", got)
	}
}

func TestNoSpellingGetsPastThePolicy(t *testing.T) {
	sites := policyOf(t, Policy{Sites: []string{"*"}, Deny: []string{"bücher.example"}}, "https://shop.example/")
	proptest.Check(t, func(t *rapid.T) {
		octet := rapid.IntRange(0, 255).Draw(t, "octet")
		host := rapid.SampledFrom([]string{
			"bücher.example", "XN--BCHER-KVA.example", "b%C3%BCcher.example.", "www.BÜCHER。example", "LocalHost.", "a.localhost",
			fmt.Sprintf("127.%d", octet), fmt.Sprintf("0x7f.0.0.%d", octet), fmt.Sprintf("0177.0.0.%d.", octet), fmt.Sprint(10<<24 + octet),
			fmt.Sprintf("[::ffff:7f00:%x]", octet), "0", "[::]",
		}).Draw(t, "host")
		url := rapid.SampledFrom([]string{"http://", "HTTPS://", `http:\\`, "http:/", " ht\ttp://", ""}).Draw(t, "scheme") +
			rapid.SampledFrom([]string{"", "shop.example@", "a@shop.example@"}).Draw(t, "user") + host +
			rapid.SampledFrom([]string{"", ":8080/", `\@shop.example/`, "#@shop.example", "?shop.example"}).Draw(t, "rest")
		normal, err := NormalizeURL(url)
		if err != nil {
			t.Fatalf("%q: %v", url, err)
		}
		if got := verdict(sites.judge(normal, byPage)); got != "refuse" {
			t.Fatalf("%q as %q: %s", url, normal, got)
		}
	})
}

func TestNormalizeURL(t *testing.T) {
	for text, want := range map[string]string{
		"example.com":           "https://example.com/",
		" example.com:8443/a b": "https://example.com:8443/a%20b",
		"localhost:3000":        "http://localhost:3000/",
		"127.0.0.1:81/x":        "http://127.0.0.1:81/x",
		"[::1]:81":              "http://[::1]:81/",
		"devbox:8080":           "http://devbox:8080/",
		"About:Blank":           "about:blank",
		"javascript:1":          "",
		"java\nscript:alert(1)": "",
		"FILE:///etc/passwd":    "",
		"view-source:http://a":  "",
		"chrome://settings":     "",
		"data:text/html,hi":     "",
		"./form.html":           "",
		"http://":               "",
		"two words":             "",
	} {
		if got, err := NormalizeURL(text); got != want || (err == nil) != (want != "") {
			t.Errorf("NormalizeURL(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestABadHostOrStartURLIsAnError(t *testing.T) {
	for _, host := range []string{"", "*", "a.example,b.example", "example.com/admin", "10.0.0.0/8", "a b", "host:99999"} {
		if _, err := newSitePolicy(Policy{Allow: []string{host}}, "", nil); err == nil {
			t.Errorf("%q was taken for a host", host)
		}
	}
	if _, err := newSitePolicy(Policy{Allow: []string{"a.example"}}, "https://b.example/", nil); err == nil || !strings.Contains(err.Error(), "add b.example to Policy.Allow") {
		t.Errorf("err = %v", err)
	}
}

func TestUploadsStayInsideTheirFolder(t *testing.T) {
	root := t.TempDir()
	dir, outside := filepath.Join(root, "uploads"), filepath.Join(root, "uploads-private")
	for _, err := range []error{
		os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "cv.txt"), nil, 0o600),
		os.WriteFile(outside, nil, 0o600), os.Symlink(outside, filepath.Join(dir, "link")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if paths, err := resolveUploads(dir, []string{"cv.txt"}); err != nil || filepath.Base(paths[0]) != "cv.txt" || !filepath.IsAbs(paths[0]) {
		t.Errorf("cv.txt: %v, %v", paths, err)
	}
	for _, path := range []string{"link", "../uploads-private", outside, "missing", "."} {
		if _, err := resolveUploads(dir, []string{path}); err == nil || strings.Contains(err.Error(), root) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
