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
	responsesOnly = regexp.MustCompile(`-(codex|pro|deep-research)\b|^codex-`)
	alwaysReasons = regexp.MustCompile(`^gpt-6.*-astra|^gpt-6\.1-sol`)
	alternating   = regexp.MustCompile(`gemma|llama-?2`)
	mistrals      = regexp.MustCompile(`(mi[sx]|minis|magis|devs|codes|pix)tral`)
	signsCalls    = regexp.MustCompile(`^(models/)?gemini-[3-9]`)
)

func isOpenAIs(model string) bool { return openAIs.MatchString(model) }

// generation returns 506 for gpt-5.6 and 600 for gpt-6, and zero for other families.
func generation(model string) int {
	var major, minor int
	_, _ = fmt.Sscanf(model, "gpt-%1d.%d", &major, &minor) // What is absent stays zero.
	return major*100 + minor
}

// rules returns the rules to start from, and those that the user's choices rule out.
func (t *target) rules(vendor bool, effort string) (rules, barred wire.Rules) {
	name, gen := strings.ToLower(t.name), generation(t.name)
	when := func(condition bool, rule wire.Rules) {
		if condition {
			rules |= rule
		}
	}
	when(t.native, wire.CompletionCap|wire.ShortIDs)
	when(gen < 506 && !t.claude, wire.NoBreakpoints)
	when(isOpenAIs(strings.TrimPrefix(name, "openai/")) || vendor, wire.OutputBesideTools)
	when(alternating.MatchString(name), wire.Alternate)
	when(mistrals.MatchString(name), wire.Alternate|wire.NineCharIDs)
	when(signsCalls.MatchString(name), wire.SignedCalls)
	when(strings.HasPrefix(name, "deepseek-"), wire.EchoReasoning)

	when(gen >= 506 && !t.alwaysReasons(), wire.ReasoningOff)
	when(gen >= 506 && t.api == "", wire.TryResponses)
	when(t.api == Responses || t.api == "" && (vendor || t.needsResponses(effort)), wire.ViaResponses)

	if t.api == Chat {
		barred |= wire.ViaResponses
	}
	if effort != "" {
		barred |= wire.ReasoningOff
	}
	return rules, barred
}

func (t *target) alwaysReasons() bool {
	return alwaysReasons.MatchString(t.name) || generation(t.name) >= 602
}

// needsResponses reports whether the model cannot call tools on Chat. From gpt-5.4
// on, Chat takes them only with reasoning off.
func (t *target) needsResponses(effort string) bool {
	mustReason := t.alwaysReasons() || effort != "" && effort != llm.NoReasoning
	return generation(t.name) >= 504 && mustReason || isOpenAIs(t.name) && responsesOnly.MatchString(t.name)
}
