package openai

import (
	"fmt"
	"regexp"
	"strings"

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

// rulesFor returns the rules to start from, and those that cfg rules out.
func rulesFor(cfg Config, vendor, native bool) (rules, barred wire.Rules) {
	name, gen := strings.ToLower(cfg.Model), generation(cfg.Model)
	when := func(condition bool, rule wire.Rules) {
		if condition {
			rules |= rule
		}
	}
	when(native, wire.CompletionCap|wire.ShortIDs)
	when(gen < 506, wire.NoBreakpoints)
	when(alternating.MatchString(name), wire.Alternate)
	when(mistrals.MatchString(name), wire.Alternate|wire.NineCharIDs)
	when(signsCalls.MatchString(name), wire.SignedCalls)
	when(strings.HasPrefix(name, "deepseek-"), wire.EchoReasoning)

	// From gpt-5.4 on, Chat takes tools only with reasoning off, which some
	// models cannot be and which the user may not want.
	mustReason := alwaysReasons.MatchString(name) || gen >= 602 || (cfg.ReasoningEffort != "" && cfg.ReasoningEffort != "none")
	when(gen >= 506 && !mustReason && cfg.ReasoningEffort == "", wire.ReasoningOff)
	needsResponses := (gen >= 504 && mustReason) || (isOpenAIs(name) && responsesOnly.MatchString(name))
	when(cfg.API == Responses || (cfg.API == "" && (vendor || needsResponses)), wire.ViaResponses)

	if cfg.API == Chat {
		barred |= wire.ViaResponses
	}
	if cfg.ReasoningEffort != "" {
		barred |= wire.ReasoningOff
	}
	return rules, barred
}
