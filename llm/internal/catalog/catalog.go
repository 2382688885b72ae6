// Package catalog knows the limits and prices of hosted models by name.
//
// models.go is generated from LiteLLM's catalogue, under the terms in
// LICENSE.litellm. What we know better is in corrections.go. To bring it up to date:
//
//	pip download --no-deps litellm
//	go run ./llm/internal/catalog/generate litellm-*.whl
package catalog

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
)

// A Model is one entry of the catalogue.
type Model struct {
	ID                          string
	Window, MaxInput, MaxOutput int
	Reasons                     bool
	Price                       Price // zero if unknown
}

// A Price is that of the short cache lifetime, with the fields of llm.Price.
type Price struct {
	Input, Cached, CacheWrite, Output float64
	LongAbove                         int
	LongInput, LongOutput             float64
	Priority, Ultrafast               float64
}

// Find returns the entry for a name as a vendor, a cloud or a gateway writes it.
// A new name in a known family gets its closest relative's entry, without the price.
func Find(name string) (Model, bool) {
	id := strings.ToLower(strings.TrimSpace(name[strings.LastIndex(name, "/")+1:]))
	if model, ok := exactly(id); ok {
		return model, true
	}
	id, samePrice := baseName(id)
	model, ok := exactly(id)
	if !ok {
		model, ok = exactly(snapshot().ReplaceAllString(id, ""))
	}
	if !ok {
		samePrice = false
		model, ok = closestRelative(id)
	}
	if !samePrice {
		model.Price = Price{}
	}
	return model, ok
}

func exactly(id string) (Model, bool) {
	if i := slices.IndexFunc(additions, func(m Model) bool { return m.ID == id }); i >= 0 {
		return additions[i], true
	}
	i, ok := slices.BinarySearchFunc(models, id, func(m Model, id string) int { return strings.Compare(m.ID, id) })
	if !ok {
		return Model{}, false
	}
	return corrected(models[i]), true
}

var (
	snapshot  = lazy.Regexp(`[-@]20\d\d-?\d\d-?\d\d$|@default$`)
	onBedrock = lazy.Regexp(`^(?:[a-z-]+\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$`)
)

// baseName strips what a cloud, a gateway or fine-tuning has added to a model's name.
func baseName(id string) (base string, samePrice bool) {
	if tuned, ok := strings.CutPrefix(id, "ft:"); ok {
		base, _, _ = strings.Cut(tuned, ":")
		return base, false
	}
	id = onBedrock().ReplaceAllString(id, "$1")
	if strings.HasPrefix(id, "claude-") {
		id = strings.ReplaceAll(id, ".", "-") // gateways write claude-sonnet-4.5
	}
	base, variant, _ := strings.Cut(id, ":")
	if slices.Contains([]string{"free", "extended", "thinking"}, variant) {
		return base, false
	}
	return WithoutRouting(id), true
}

// WithoutRouting strips a suffix with which OpenRouter is told how to serve a model.
func WithoutRouting(name string) string {
	base, variant, _ := strings.Cut(name, ":")
	if slices.Contains([]string{"nitro", "floor", "exacto", "online"}, variant) {
		return base
	}
	return name
}
