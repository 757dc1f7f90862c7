// Package money formats what model calls cost.
package money

import (
	"fmt"

	"github.com/tabstep/tabstep/session"
)

// Dollars formats an amount of US dollars. Below one dollar it keeps four
// decimals, since one model call often costs less than a cent.
func Dollars(amount float64) string {
	if amount > 0 && amount < 1 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Cost formats the cost of a usage, which must be known. An upper bound starts with ≤.
func Cost(usage session.Usage) string {
	if usage.CostIsUpperBound {
		return "≤" + Dollars(*usage.Cost)
	}
	return Dollars(*usage.Cost)
}
