package llm

import "encoding/json"

// reportedUsage has the fields in which the APIs report what a call consumed.
type reportedUsage struct {
	// Chat Completions.
	Prompt        int          `json:"prompt_tokens"`
	PromptDetails cacheDetails `json:"prompt_tokens_details"`
	Completion    int          `json:"completion_tokens"`
	Total         int          `json:"total_tokens"`

	// OpenAI's Responses and Anthropic's Messages. Only the former counts the cache in Input.
	Input         int          `json:"input_tokens"`
	InputDetails  cacheDetails `json:"input_tokens_details"`
	Output        int          `json:"output_tokens"`
	CacheRead     int          `json:"cache_read_input_tokens"`
	CacheCreation int          `json:"cache_creation_input_tokens"`
}

type cacheDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

type geminiUsage struct {
	Prompt     int `json:"promptTokenCount"`
	ToolPrompt int `json:"toolUsePromptTokenCount"`
	Cached     int `json:"cachedContentTokenCount"`
	Candidates int `json:"candidatesTokenCount"`
	Thoughts   int `json:"thoughtsTokenCount"`
	Total      int `json:"totalTokenCount"`
}

// TokensIn reads what a call consumed from the JSON body of a reply of Chat
// Completions, Responses, Messages or generateContent. It is zero if the reply
// does not say.
func TokensIn(body []byte) Tokens {
	var reply struct {
		Usage  reportedUsage `json:"usage"`
		Gemini geminiUsage   `json:"usageMetadata"`
	}
	_ = json.Unmarshal(body, &reply) // a field of another shape stays zero
	switch usage, gemini := reply.Usage, reply.Gemini; {
	case gemini != geminiUsage{}:
		return split(gemini.Prompt+gemini.ToolPrompt, cacheDetails{Read: gemini.Cached}, gemini.Candidates+gemini.Thoughts, gemini.Total)
	case usage.Prompt > 0:
		return split(usage.Prompt, usage.PromptDetails, usage.Completion, usage.Total)
	case usage.CacheRead > 0 || usage.CacheCreation > 0:
		return Tokens{Input: max(usage.Input, 0), CacheRead: max(usage.CacheRead, 0), CacheWrite: max(usage.CacheCreation, 0), Output: max(usage.Output, 0)}
	default:
		return split(usage.Input, usage.InputDetails, max(usage.Output, usage.Completion), usage.Total)
	}
}

// split takes the cache counts out of input. Tokens that only the total shows
// are reasoning, which is billed as output.
func split(input int, cache cacheDetails, output, total int) Tokens {
	input = max(input, 0)
	read := min(max(cache.Read, 0), input)
	write := min(max(cache.Write, 0), input-read)
	return Tokens{Input: input - read - write, CacheRead: read, CacheWrite: write, Output: max(output, total-input, 0)}
}
