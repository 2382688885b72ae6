package openai

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// What is known of models by name, as of January 2027. A model that is missing
// here costs one refused request, from which the same rule is learnt. Names with
// a gateway's prefix, such as "openai/", are left to the gateway.
var (
	openAIs       = regexp.MustCompile(`^(ft:)?(gpt-\d|o\d|chatgpt-|codex-)`)
	oSeries       = regexp.MustCompile(`^o\d`)
	responsesOnly = regexp.MustCompile(`-(codex|pro|deep-research)\b|^codex-`)
	alwaysReasons = regexp.MustCompile(`^gpt-6.*-astra|^gpt-6\.1-sol`)
	alternating   = regexp.MustCompile(`gemma|llama-?2`)
	mistrals      = regexp.MustCompile(`(mi[sx]|minis|magis|devs|codes|pix)tral`)
	signsCalls    = regexp.MustCompile(`^(models/)?gemini-[3-9]`)
)

// Generations, as [gpt] numbers them.
const (
	gpt5  = 500
	gpt54 = 504
	gpt56 = 506
	gpt62 = 602
)

// A gpt is what a model's name tells of it, if it is OpenAI's. Any other's is zero.
type gpt struct {
	isOpenAIs     bool
	generation    int // 506 for gpt-5.6 and 600 for gpt-6, and zero for other families
	oSeries       bool
	alwaysReasons bool
	responsesOnly bool
}

func gptOf(model string) gpt {
	if !openAIs.MatchString(model) {
		return gpt{}
	}
	var major, minor int
	_, _ = fmt.Sscanf(model, "gpt-%1d.%d", &major, &minor) // What is absent stays zero.
	generation := major*100 + minor
	return gpt{
		isOpenAIs:     true,
		generation:    generation,
		oSeries:       oSeries.MatchString(model),
		alwaysReasons: alwaysReasons.MatchString(model) || generation >= gpt62,
		responsesOnly: responsesOnly.MatchString(model),
	}
}

// rules returns the rules to start from, and those that the user's choices rule out.
func (t *target) rules(vendor bool, effort string) (rules, barred wire.Rules) {
	name, gen := strings.ToLower(t.name), t.gpt.generation
	when := func(condition bool, rule wire.Rules) {
		if condition {
			rules |= rule
		}
	}
	when(t.native, wire.CompletionCap|wire.ShortIDs)
	when(gen < gpt56 && !t.claude, wire.NoBreakpoints)
	when(openAIs.MatchString(strings.TrimPrefix(name, "openai/")) || vendor, wire.OutputBesideTools)
	when(alternating.MatchString(name), wire.Alternate)
	when(mistrals.MatchString(name), wire.Alternate|wire.NineCharIDs)
	when(signsCalls.MatchString(name), wire.SignedCalls)
	when(strings.HasPrefix(name, "deepseek-"), wire.EchoReasoning)

	when(gen >= gpt56 && !t.gpt.alwaysReasons, wire.ReasoningOff)
	when(gen >= gpt56 && t.api == "", wire.TryResponses)
	when(t.api == Responses || t.api == "" && (vendor || t.needsResponses(effort)), wire.ViaResponses)

	if t.api == Chat {
		barred |= wire.ViaResponses
	}
	if effort != "" {
		barred |= wire.ReasoningOff
	}
	return rules, barred
}

// needsResponses reports whether the model cannot call tools on Chat. From gpt-5.4
// on, Chat takes them only with reasoning off.
func (t *target) needsResponses(effort string) bool {
	mustReason := t.gpt.alwaysReasons || effort != "" && effort != llm.NoReasoning
	return t.gpt.generation >= gpt54 && mustReason || t.gpt.responsesOnly
}
