package llm

import (
	"testing"

	"github.com/tabstep/tabstep/internal/money"
	"github.com/tabstep/tabstep/session"
)

func TestEveryReportedTokenIsCounted(t *testing.T) {
	for body, want := range map[string]Tokens{
		`{"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}}`: {Input: 100, Output: 10},
		// Gemini's Chat Completions endpoint shows thinking in the total alone.
		`{"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":910}}`: {Input: 100, Output: 810},
		`{"usage":{"total_tokens":70}}`:                                             {Output: 70},
		`{"usage":{"prompt_tokens":100,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}`:                                                 {10, 60, 30, 1},
		`{"usage":{"prompt_tokens":100,"completion_tokens":-4,"prompt_tokens_details":{"cached_tokens":500,"cache_write_tokens":9}}}`:                                                {CacheRead: 100},
		`{"usage":{"input_tokens":100,"output_tokens":5,"total_tokens":105,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}`:                                    {10, 60, 30, 5},
		`{"usage":{"input_tokens":10,"output_tokens":5,"cache_read_input_tokens":60,"cache_creation_input_tokens":30}}`:                                                              {10, 60, 30, 5},
		`{"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":40,"candidatesTokenCount":5,"thoughtsTokenCount":50,"toolUsePromptTokenCount":7,"totalTokenCount":162}}`: {Input: 67, CacheRead: 40, Output: 55},
		`{"usage":null}`: {},
		`<html>`:         {},
	} {
		if got := TokensIn([]byte(body)); got != want {
			t.Errorf("%s\n got %+v, want %+v", body, got, want)
		}
	}
}

func TestCostWithoutACachePriceIsAnUpperBound(t *testing.T) {
	plain, full := &Price{Input: 1, Output: 1}, &Price{Input: 1, Output: 1, CacheRead: new(0.1)}
	cached, uncached := Tokens{Input: 1e6, CacheRead: 1e6}, Tokens{Input: 1e6}
	for want, usage := range map[string]session.Usage{
		"≤$2.00": cached.Usage(plain), "$1.10": cached.Usage(full), "$1.00": uncached.Usage(plain),
		"≤$3.00": cached.Usage(plain).Plus(uncached.Usage(plain)),
	} {
		if got := money.Cost(usage); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
