package search

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	const page = "Checkout\nWe deliver within three working days, unless your goods were made to measure. Order 1043 was cancelled.\nTotal:\nNaN\n谢谢。订单已取消。"
	for want, detail := range map[string]string{
		"Order 1042 was placed": `the nearest text is "Order 1043 was cancelled."`,
		"CHECKOUT":              `the nearest text is "Checkout"`,
		"Total: $12":            `the nearest text is "Total: NaN"`,
		"订单已提交":                 `the nearest text is "订单已取消。"`,
		"Thank you":             `nothing like it is on the page, which starts "Checkout We deliver`,
	} {
		if got := Nearest(page, want); !strings.HasPrefix(got, detail) || strings.Contains(got, "\n") {
			t.Errorf("%q: %s", want, got)
		}
	}
	if got := Nearest(strings.Repeat("word ", 10_000), "word!"); !strings.HasSuffix(got, `…"`) || len(got) > 200 {
		t.Error(got)
	}
}
