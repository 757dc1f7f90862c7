package assets

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tabstep/tabstep/session"
)

type visitor struct {
	*testing.T
	client *http.Client
	site   string
}

func newVisitor(t *testing.T) visitor {
	server := httptest.NewServer(Shop())
	t.Cleanup(server.Close)
	jar, err := cookiejar.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	return visitor{t, &http.Client{Jar: jar}, server.URL}
}

// sees gets path, or posts form to it, and checks the page that it ends on.
func (v visitor) sees(path, form string, status int, wants ...string) string {
	v.Helper()
	method := http.MethodGet
	if form != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(v.Context(), method, v.site+path, strings.NewReader(form))
	if err != nil {
		v.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	if err != nil {
		v.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		v.Fatalf("%s: status %d, %v; want %d", path, response.StatusCode, err, status)
	}
	for _, want := range wants {
		if !bytes.Contains(body, []byte(want)) {
			v.Errorf("%s lacks %q", path, want)
		}
	}
	return string(body)
}

func TestAPurchaseFromSearchToConfirmation(t *testing.T) {
	ada := newVisitor(t)
	ada.sees("/search?q=Blue+kettles", "", http.StatusOK, "2 results", "Blue Kettle", "Navy Pour-over")
	ada.sees("/cart", "product=blue-kettle&quantity=2", http.StatusOK, "Cart (2)", `"total">$84`)
	ada.sees("/cart/warranty", "warranty=yes", http.StatusOK, `"total">$103`)
	ada.sees("/cart/warranty", "warranty=no", http.StatusOK, `"total">$84`)
	ada.sees("/orders", "name=Ada&country=Atlantis", http.StatusUnprocessableEntity, "Please fill in: street address, country", `value="Ada"`)
	address := url.Values{"name": {"张三 <b>"}, "street": {"1 Road"}, "country": {"China"}}.Encode()
	ada.sees("/orders", address, http.StatusOK, "Order 1042 placed", "张三 &lt;b&gt;", `"total">$84`, "Cart (0)")
	ada.sees("/orders", address, http.StatusOK, "Your cart is empty")
	ada.sees("/cart", "product=honey-mug&quantity=1", http.StatusOK)
	ada.sees("/orders", address, http.StatusOK, "Order 1043 placed")
}

func TestRemovingTheLastProductDropsTheWarranty(t *testing.T) {
	ada := newVisitor(t)
	ada.sees("/cart", "product=honey-mug&quantity=1", http.StatusOK)
	ada.sees("/cart/warranty", "warranty=yes", http.StatusOK, `"total">$31`)
	ada.sees("/cart/remove", "product=honey-mug", http.StatusOK, "Your cart is empty")
	ada.sees("/cart", "product=honey-mug&quantity=1", http.StatusOK, `"total">$12`)
}

func TestWrongTurnsEndOnAPageThatSaysSo(t *testing.T) {
	ada := newVisitor(t)
	ada.sees("/product/samovar", "", http.StatusNotFound, "no such page")
	ada.sees("/order", "", http.StatusNotFound, "no such page")
	ada.sees("/checkout", "", http.StatusOK, "Your cart is empty")
	ada.sees("/search?q=samovar", "", http.StatusOK, "Nothing matches")
	ada.sees("/cart", "product=honey-mug&quantity=-1", http.StatusBadRequest, "quantity from 1 to 9")
}

func TestPagesAreTheSameForEveryVisitorAndSelfContained(t *testing.T) {
	first, second := newVisitor(t), newVisitor(t)
	for _, item := range catalog() {
		body := first.sees("/product/"+item.ID, "", http.StatusOK, item.Name, item.Body, item.Backdrop)
		if body != second.sees("/product/"+item.ID, "", http.StatusOK) {
			t.Errorf("%s differs between visitors", item.ID)
		}
		for _, unwanted := range []string{"<script", "src=", `href="http`, "@import", "animation", "transition", "ZgotmplZ"} {
			if strings.Contains(body, unwanted) {
				t.Errorf("%s holds %q", item.ID, unwanted)
			}
		}
	}
}

func actions(t *testing.T, script []byte) []session.Action {
	t.Helper()
	var all []session.Action
	for line := range bytes.Lines(script) {
		action, err := session.ParseAction(line)
		if err != nil || action.Reason == "" {
			t.Fatalf("%s: want a valid action with a reason: %v", line, err)
		}
		all = append(all, action)
	}
	return all
}

func TestScriptsEndInDoneAndTheMistakeIsWhereItIsSaidToBe(t *testing.T) {
	demo, synthetic := actions(t, DemoScript()), actions(t, SyntheticScript())
	if demo[len(demo)-1].Kind != session.Done || synthetic[len(synthetic)-1].Kind != session.Done {
		t.Error("a script does not end in done")
	}
	if name := demo[4].Name; name != DemoMistakeName {
		t.Errorf("the fifth action points at %q", name)
	}
}
