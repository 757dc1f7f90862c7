package llm

import "github.com/tabstep/tabstep/session"

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input  float64 `toml:"input"`
	Output float64 `toml:"output"`
	// CacheRead and CacheWrite price cached input. Where one is nil, Input
	// stands in for it, times the vendor's factor for a cache write.
	CacheRead  *float64 `toml:"cache_read"`
	CacheWrite *float64 `toml:"cache_write"`
}

// Tokens is what one call consumed. Input leaves out the two cache counts.
type Tokens struct{ Input, CacheRead, CacheWrite, Output int }

// cacheWriteFactor is the usual surcharge for writing a prompt cache.
const cacheWriteFactor = 1.25

// Usage prices the tokens. With a nil price the cost stays unknown.
func (t Tokens) Usage(price *Price) session.Usage {
	usage := session.Usage{InputTokens: new(t.Input + t.CacheRead + t.CacheWrite), OutputTokens: new(t.Output)}
	if price == nil {
		return usage
	}
	read, write := price.Input, price.Input*cacheWriteFactor
	if price.CacheRead != nil {
		read = *price.CacheRead
	}
	if price.CacheWrite != nil {
		write = *price.CacheWrite
	}
	usage.CostIsUpperBound = t.CacheRead > 0 && price.CacheRead == nil
	usage.Cost = new((float64(t.Input)*price.Input + float64(t.CacheRead)*read +
		float64(t.CacheWrite)*write + float64(t.Output)*price.Output) / 1e6)
	return usage
}
