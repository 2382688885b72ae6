package catalog

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
)

var (
	// families matches the lines of hosted models. Open weights are left out:
	// their window is whatever their server was started with.
	families = lazy.Regexp(`^(?:(gpt)-(?:[4-9]|\d\d\b|(?:\w+-)?latest)|(o)\d|(claude|gemini|grok)-|(deepseek)-(?:v[4-9]|flash|pro)|(glm)-[5-9]|(kimi)-(?:k\d|latest))`)
	// strangers borrow a family's name: local builds, and models that are not for text.
	strangers = lazy.Regexp(`:|\d+b\b|gguf|distill|audio|realtime|tts|transcribe|image|embedding|live|nano-banana`)
	version   = lazy.Regexp(`(\d+)(?:[.-](\d\d?)\b)?`)
)

// A lineage is what a name such as "gpt-5.4-mini" says of a model.
type lineage struct {
	family  string
	version int      // 504; the highest of all if the name has none
	words   []string // "mini"
}

func lineageOf(id string) (lineage, bool) {
	match := families().FindStringSubmatch(id)
	if match == nil || strangers().MatchString(id) {
		return lineage{}, false
	}
	l := lineage{family: strings.Join(match[1:], ""), version: math.MaxInt}
	id = snapshot().ReplaceAllString(id, "")
	if number := version().FindStringSubmatch(id); number != nil {
		major, _ := strconv.Atoi(number[1])
		minor, _ := strconv.Atoi(number[2]) // zero if there is none
		l.version = major*100 + minor
	}
	for _, word := range strings.Split(id, "-")[1:] {
		if word != "latest" && !strings.ContainsAny(word, "0123456789") {
			l.words = append(l.words, word)
		}
	}
	return l, true
}

// closestRelative returns, of the models of id's family that are no newer than it,
// the newest of those whose names are most like it.
func closestRelative(id string) (closest Model, found bool) {
	wanted, ok := lineageOf(id)
	if !ok {
		return Model{}, false
	}
	var best []int
	for _, model := range slices.Concat(additions, models) {
		if !strings.Contains(model.ID, wanted.family) {
			continue
		}
		base, _ := baseName(model.ID) // some models live on only at Bedrock
		l, ok := lineageOf(base)
		if !ok || l.family != wanted.family || l.version > wanted.version || l.version == math.MaxInt {
			continue
		}
		shared := 0
		for _, word := range l.words {
			if slices.Contains(wanted.words, word) {
				shared++
			}
		}
		foreign := len(l.words) - shared
		if rank := []int{-foreign, shared, l.version}; slices.Compare(rank, best) > 0 {
			closest, best = model, rank
		}
	}
	return corrected(closest), best != nil
}
