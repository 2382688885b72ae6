package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

const (
	findToolsName = "find_tools"

	maxTools         = 120 // Chat Completions takes 128, ours included
	fewTools         = 8   // so few are always sent
	toolsPerFind     = 5
	descriptionBytes = 100 // that a list of found tools shows of each

	// Schemas get a share of the usable budget, but a small window must give more to hold any.
	usualSchemaShare, mostSchemaShare ratio.Ratio = 0.1, 1.0 / 3
	leastSchemaTokens                             = 2000
	// Of that room, for the tools that always stay, and again for the names of the others.
	fixedShare ratio.Ratio = 0.25
)

// schemaRoom returns what the schemas of the user's tools may take.
func (p *preamble) schemaRoom() int {
	usable := p.gate.Usable()
	return cmp.Or(p.agent.config.Context.Segments.ToolSchemas, min(max(leastSchemaTokens, usualSchemaShare.Of(usable)), mostSchemaShare.Of(usable)))
}

func (p *preamble) loadsToolsOnDemand() bool {
	specs := p.agent.specs()
	return !p.gate.Off() && len(specs) > fewTools && (len(specs) > maxTools || p.gate.Counter.Tools(specs) > p.schemaRoom())
}

// toolSpecs returns the tools to send. If they are too many, that is the first
// few and as many as fit of those wanted, of which the last matter most.
func (p *preamble) toolSpecs(wanted []*llm.ToolSpec) []*llm.ToolSpec {
	var own []*llm.ToolSpec
	if p.agent.config.hasOwnTool(recallName) && !p.gate.Model.NoTools {
		own = p.memorySpecs()
	}
	all := p.agent.specs()
	if !p.loadsToolsOnDemand() {
		return append(own, all...)
	}

	if forced := p.agent.config.Settings.ForcedTool(); forced != "" {
		wanted = append(slices.Clip(wanted), &llm.ToolSpec{Name: forced})
	}
	room, first := p.schemaRoom(), 0
	for first < fewTools/2 && p.gate.Counter.Tools(all[:first+1]) <= fixedShare.Of(room) {
		first++
	}
	fixed := append([]*llm.ToolSpec{p.findToolsSpec(all[first:], fixedShare.Of(room))}, all[:first]...)
	var loaded []*llm.ToolSpec
	for _, want := range slices.Backward(wanted) {
		at := slices.IndexFunc(all[first:], func(spec *llm.ToolSpec) bool { return spec.Name == want.Name })
		if at < 0 || slices.Contains(loaded, all[first+at]) {
			continue
		}
		more := append([]*llm.ToolSpec{all[first+at]}, loaded...)
		if len(loaded) > 0 && (len(fixed)+len(more) > maxTools || p.gate.Counter.Tools(slices.Concat(fixed, more)) > room) {
			break
		}
		loaded = more
	}
	return slices.Concat(own, fixed, loaded)
}

// findToolsSpec names as many of the hidden tools as there is room for.
func (p *preamble) findToolsSpec(hidden []*llm.ToolSpec, room int) *llm.ToolSpec {
	var names []string
	for _, spec := range hidden {
		names = append(names, spec.Name)
	}
	list := p.gate.Counter.Head(strings.Join(names, ", ")+", ", room)
	return &llm.ToolSpec{
		Name:        findToolsName,
		Description: fmt.Sprintf("Find and load tools by name or purpose. There are %d, such as: %s", len(hidden), list[:max(0, strings.LastIndex(list, ","))]),
		Schema:      json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`),
	}
}

// findTools loads the tools that match a query best, in the place of those loaded longest ago.
func (p *preamble) findTools(arguments []byte) (string, []memory.Entry, error) {
	var args struct{ Query string }
	if json.Unmarshal(arguments, &args) != nil || strings.TrimSpace(args.Query) == "" {
		return "", nil, errors.New("give a query")
	}
	found := bestTools(p.agent.specs(), args.Query)
	if len(found) == 0 {
		return "No tool matches; try other words.", nil, nil
	}
	wanted := slices.Concat(p.log.Setup.Tools, found)
	slices.Reverse(wanted[len(wanted)-len(found):])
	setup := p.setup(wanted)

	text, changed := "You can now call:", false
	for _, spec := range found {
		if slices.Contains(setup.Tools, spec) {
			text += "\n" + spec.Name + ": " + plain.Opening(spec.Description, descriptionBytes)
			changed = changed || !slices.ContainsFunc(p.log.Setup.Tools, func(old *llm.ToolSpec) bool { return old.Name == spec.Name })
		}
	}
	if !changed {
		return text, nil, nil
	}
	return text, []memory.Entry{{Kind: memory.KindSetup, Setup: setup}}, nil
}

// bestTools ranks tools by the query's words. Rare words, and words in a name, count for more.
func bestTools(specs []*llm.ToolSpec, query string) []*llm.ToolSpec {
	score := map[*llm.ToolSpec]float64{}
	query = strings.ToLower(query)
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		weights := map[*llm.ToolSpec]float64{}
		for _, spec := range specs {
			if strings.Contains(strings.ToLower(spec.Name), word) {
				weights[spec] = 3
			} else if strings.Contains(strings.ToLower(spec.Description), word) {
				weights[spec] = 1
			}
		}
		for spec, weight := range weights {
			score[spec] += weight * math.Log(1+float64(len(specs))/float64(len(weights)))
		}
	}
	found := slices.DeleteFunc(slices.Clone(specs), func(spec *llm.ToolSpec) bool { return score[spec] == 0 })
	for _, spec := range found {
		if slices.Contains(strings.Fields(query), strings.ToLower(spec.Name)) {
			score[spec] = math.Inf(1)
		}
	}
	slices.SortStableFunc(found, func(a, b *llm.ToolSpec) int { return cmp.Compare(score[b], score[a]) })
	return found[:min(len(found), toolsPerFind)]
}
