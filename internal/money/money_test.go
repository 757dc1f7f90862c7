package money

import "testing"

func TestDollars(t *testing.T) {
	for amount, want := range map[float64]string{0: "$0.00", 0.0025: "$0.0025", 0.5: "$0.5000", 1: "$1.00", 12.345678: "$12.35"} {
		if got := Dollars(amount); got != want {
			t.Errorf("Dollars(%g) = %s, want %s", amount, got, want)
		}
	}
}
