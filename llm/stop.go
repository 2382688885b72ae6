package llm

import "strings"

// Stop says why a reply ended. Any value but those below is a provider's word
// that is not known to mean that the reply is whole.
type Stop string

// The reasons. A reply has tool calls if its message does, whatever the reason.
const (
	StopEnd     Stop = "end"
	StopLength  Stop = "length"  // cut off by the output cap: its last call is not whole
	StopRefusal Stop = "refusal" // by the model, or by a filter
	StopPaused  Stop = "paused"  // the provider interrupted a long turn, which goes on in the next request
)

// StopFor returns what a provider's finish reason means. A reason that it does
// not know comes back in lower case, and is never taken for an end.
func StopFor(reason string) Stop {
	reason = strings.ToLower(strings.TrimSpace(reason))
	switch reason {
	case "stop", "end_turn", "stop_sequence", "eos", "eos_token", "end_of_turn", "complete", "completed", "finished",
		"tool_calls", "tool_call", "tool_use", "function_call":
		return StopEnd
	case "max_tokens", "max_output_tokens", "max_completion_tokens", "model_length", "token_limit", "model_context_window_exceeded":
		return StopLength
	case "safety", "image_safety", "recitation", "blocklist", "prohibited_content", "spii", "language", "model_armor", // Gemini
		"guardrail_intervened", "sensitive", "error_toxic":
		return StopRefusal
	case "pause_turn":
		return StopPaused
	}
	if strings.HasPrefix(reason, "content_filter") { // Gemini adds the filter's name
		return StopRefusal
	}
	return Stop(reason)
}
