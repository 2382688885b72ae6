package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

const figure = `(\d[\d,]*)`

var (
	overflowText = pattern(`context_length_exceeded|exceed_context_size|context_window_exceeded|(prompt|input) is too long|` +
		`maximum (context|prompt|model) length|(exceeds?|exceeded|greater than|longer than|larger than).{0,40}context.(window|length|size|limit)|` +
		`context (window|length|size) (has been |was )?exceeded|context length of|input tokens exceed|` +
		`input token count.{0,20}exceeds|reduce the length of the messages|exceeded model token limit`)

	// A request that is larger than a whole minute's allowance never passes, however long one waits.
	allowance = pattern(`request too large.{0,200}tokens per min.{0,20}limit ` + figure)

	statedWindow = anyOf(
		`maximum (?:context|model) length (?:is|of) #`, // OpenAI, vLLM, DeepSeek, OpenRouter
		`# maximum context length`,                     // Mistral
		`tokens > # maximum`,                           // Anthropic
		`context limit: [\d +]+> #`,
		`context (?:size|length) \(#`,   // llama.cpp, SGLang
		`context length of (?:only )?#`, // LM Studio
		`n_ctx: #`,
		`model token limit: #`, // Moonshot
	)
	statedMaxInput = anyOf(
		`configured limit of #`,      // OpenAI
		`tokens allowed \(?#`,        // Gemini
		`maximum prompt length is #`, // xAI
	)
	// Totals that include the output cap are left out, and so is vLLM's "at least",
	// which is worked out from the limit and not counted.
	statedPrompt = anyOf(
		`messages resulted in #`,
		`\(# in (?:the|your) (?:messages|prompt)`,
		`too long: # tokens`,
		`context limit: # \+`,
		`input token count \(#`,
		`request \(# tokens`,
		`(?:request has|request contains|prompt contains) # (?:input )?tokens`,
	)
)

// readOverflow reports whether e is an overflow, and fills in the figures that it states.
func readOverflow(e *llm.Error, status int, report gjson.Result) bool {
	e.MaxInput = number(allowance(), e.Message)
	if e.MaxInput > 0 {
		readAllowance(e)
		return true
	}
	labelled := strings.Join([]string{e.Code, report.Get("type").Str, e.Message}, " ")
	if status == http.StatusTooManyRequests ||
		status != http.StatusRequestEntityTooLarge && !overflowText().MatchString(labelled) {
		return false
	}
	e.Window = cmp.Or(Count(report.Get("n_ctx")), number(statedWindow(), e.Message))
	e.MaxInput = number(statedMaxInput(), e.Message)
	e.Prompt = cmp.Or(Count(report.Get("n_prompt_tokens")), number(statedPrompt(), e.Message))
	return true
}

// replyShare is the part of an allowance for prompt and reply together that is left for the reply.
const replyShare = 4

// readAllowance says which part of a request the allowance in e.MaxInput is for.
func readAllowance(e *llm.Error) {
	switch text := strings.ToLower(e.Message); {
	case strings.Contains(text, "output tokens per min"):
		e.MaxInput, e.MaxOutput = 0, e.MaxInput
	case !strings.Contains(text, "input tokens per min"):
		e.MaxOutput = e.MaxInput / replyShare
	}
}

// anyOf joins patterns in which # stands for the figure to capture.
func anyOf(patterns ...string) func() *regexp.Regexp {
	return pattern(strings.ReplaceAll(strings.Join(patterns, "|"), "#", figure))
}
