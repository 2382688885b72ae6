package wire

import (
	"regexp"

	"github.com/agentteam/agentteam/llm"
)

// Rules is a set of things that a model or its server insists on. An adapter
// starts from those it knows by the model's name; the rest are learnt from refusals.
type Rules uint32

// The rules.
const (
	ReasoningOff       Rules = 1 << iota // Chat takes tools only with reasoning off
	ViaResponses                         // the Responses API is the one to use
	CompletionCap                        // the cap is max_completion_tokens, not max_tokens
	NoBreakpoints                        // cache breakpoints are unknown
	NoStreamOptions                      // stream_options is unknown
	NoStream                             // replies come whole
	NoSystem                             // there is no system role
	Alternate                            // user and assistant take turns
	ShortIDs                             // call ids are at most 40 letters, digits, dashes or underscores
	NineCharIDs                          // call ids are nine letters or digits
	UniqueIDs                            // no call id recurs in a conversation
	EchoReasoning                        // every assistant message has reasoning_content
	NoReasoning                          // no assistant message has reasoning
	SignedCalls                          // every turn of calls has a thought signature
	BoundState                           // state is void once anything before it changes
	NoImages                             // the model reads only text
	TryResponses                         // Responses is the better API, if the server has it
	NoResponses                          // it has not
	OutputBesideTools                    // the model can call tools while a schema for its text is enforced
	HideForbiddenTools                   // the model calls the tools that it sees, even when told not to
)

// OpenAIOnly are the rules that change nothing in a request to another API.
const OpenAIOnly = ReasoningOff | ViaResponses | CompletionCap | NoStreamOptions | EchoReasoning | NoReasoning | SignedCalls

// Has reports whether r includes rule.
func (r Rules) Has(rule Rules) bool { return r&rule != 0 }

// UseResponses reports whether a request to an OpenAI-style server goes to the Responses API.
func (r Rules) UseResponses() bool { return r.Has(ViaResponses) || r.triesResponses() }

// triesResponses reports whether it is not known yet if the server has that API.
func (r Rules) triesResponses() bool { return r.Has(TryResponses) && !r.Has(ViaResponses|NoResponses) }

const unknownField = `(unsupported|unknown|unrecognized|unexpected|not supported|not permitted|not allowed|extra_forbidden)`

// lessons lists the refusals that name a rule. The first new rule that matches is learnt.
var lessons = []struct {
	rule Rules
	text func() *regexp.Regexp
}{
	{ReasoningOff, pattern(`function tools with reasoning_effort`)},
	{ViaResponses, pattern(`v1/responses|not supported in the v1/chat/completions|reasoning_effort.{0,40}'none'`)},
	{CompletionCap, pattern(`use 'max_completion_tokens'`)},
	{NoBreakpoints, refusalOf(`(prompt_cache_breakpoint|cache_control)`)},
	{NoStreamOptions, refusalOf(`stream_options`)},
	{NoStream, pattern(`must be verified to stream|'stream' does not support true|streaming is not supported`)},
	{NoSystem, pattern(`system role (is )?not supported|does not support '(system|developer)'|developer instruction is not enabled`)},
	{Alternate, pattern(`roles must alternate|must alternate between|role 'user' after role 'tool'|successive user or assistant`)},
	{NineCharIDs, pattern(`tool call ids? .*length (of )?9`)},
	{ShortIDs, pattern(`(\.id|call_id)\W+string too long`)},
	{UniqueIDs, pattern(`ids must be unique|duplicate.{0,30}(call.?id|tool_use)`)},
	{EchoReasoning, pattern(`reasoning_content.{0,40}(must be passed back|is missing)|missing .?reasoning_content`)},
	{NoReasoning, refusalOf(`\breasoning(_content|_details)?\b`)},
	{SignedCalls, pattern(`missing a .?thought_signature`)},
	{HideForbiddenTools, ignoredToolChoice},
	{BoundState, pattern(`bound to a different conversation`)},
	// A complaint about one image, such as its format or size, must not match.
	{NoImages, pattern(`image inputs? (is |are )?not supported|(not|that) support (image input|vision|multimodal|images(\.|$))|` +
		`image_url is only supported by|unknown variant .image_url|not a multimodal model|missing data required for image input`)},
}

// ignoredToolChoice is how Groq refuses a reply of its own.
var ignoredToolChoice = pattern(`tool choice is none, but model called a tool`)

func refusalOf(field string) func() *regexp.Regexp {
	return pattern(field + `.{0,60}` + unknownField + `|` + unknownField + `.{0,60}` + field)
}

// lesson returns the rule among open that refusal asks for, or none.
func lesson(refusal *llm.Error, open Rules) Rules {
	for _, l := range lessons {
		if open.Has(l.rule) && l.text().MatchString(refusal.Message) {
			return l.rule
		}
	}
	return 0
}

var voidState = pattern(`invalid.{0,3}signature.{0,8}thinking|thinking.{0,60}cannot be modified|encrypted.content|` +
	`(corrupted|invalid) thought.signature|thought.signature is not valid|item (with id )?'(rs|fc|msg|ws|fs)_|web_(search|fetch)_tool_result`)

// refusesState reports whether the provider would not take back its own state.
func refusesState(refusal *llm.Error) bool {
	return voidState().MatchString(refusal.Code + " " + refusal.Message)
}

// outputLimit finds the largest output cap in a refusal of a larger one.
var outputLimit = pattern(`(?:supports at most (\d+) completion tokens|max_tokens: \d+ > (\d+)|` +
	`max_(?:completion_)?tokens.{0,3} must be less than or equal to .?(\d+)|range of max_tokens is \[1, (\d+)\])`)
