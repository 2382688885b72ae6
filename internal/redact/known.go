package redact

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/internal/plain"
)

const (
	// shortestKnown is the length below which a secret is too like other text to be hidden wherever it recurs.
	shortestKnown = 4
	// distinctive is the length from which it is hidden even within a longer word.
	distinctive = 8
	// cutMark is in every note that stands where text was cut.
	cutMark = "…"
)

var (
	lineBreaks = strings.NewReplacer(`\n`, "\n", `\r`, "\n", `\t`, "\t")
	escapes    = strings.NewReplacer(`\"`, `"`, `\\`, `\`, "&amp;", "&", "&lt;", "<", "&gt;", ">")
	separators = strings.NewReplacer("_", "", "-", "")
)

// Known holds the secrets that have been recognised in one run, so that they are
// hidden where they recur without their label. The zero value is ready, and it is
// safe for concurrent use.
type Known struct {
	mu      sync.RWMutex
	values  map[string]bool
	lengths map[string][]int // of the values, by their first bytes
	starts  *pairSet         // by a value's first two bytes, which rules out most places in a text
	edges   map[string]bool  // the first and last bytes of the values, which a cut may leave
	unsaved map[string]bool

	backlog backlog
}

// Add makes secrets known that have been saved.
func (k *Known) Add(secrets ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range secrets {
		k.add(secret)
		delete(k.unsaved, secret)
	}
}

// Unsaved returns the secrets that were recognised here, and not given to [Known.Add] since.
func (k *Known) Unsaved() []string {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if len(k.unsaved) == 0 {
		return nil // as at nearly every append, for which even an empty sort would allocate
	}
	return slices.Sorted(maps.Keys(k.unsaved))
}

// Adopt learns those of another run's secrets that are in a text.
func (k *Known) Adopt(from *Known, text string) {
	from.catchUp()
	from.mu.RLock()
	all := slices.Collect(maps.Keys(from.values))
	from.mu.RUnlock()
	k.learn(slices.DeleteFunc(all, func(secret string) bool { return !strings.Contains(text, secret) }))
}

// learn adds what was hidden in a text, and reports whether any of it is new.
func (k *Known) learn(hidden []string) bool {
	if k == nil || len(hidden) == 0 {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	before := len(k.values)
	for _, text := range hidden {
		for _, secret := range spellings(text) {
			if !k.values[secret] && len(secret) >= shortestKnown && !isLabel(secret) {
				secret = strings.Clone(secret) // or it would keep its whole text alive
				k.add(secret)
				k.unsaved[secret] = true
			}
		}
	}
	return len(k.values) > before
}

func (k *Known) add(secret string) {
	if len(secret) < shortestKnown {
		return
	}
	if k.values == nil {
		k.starts, k.unsaved = new(pairSet), map[string]bool{}
		k.values, k.lengths, k.edges = map[string]bool{}, map[string][]int{}, map[string]bool{}
	}
	k.values[secret] = true
	k.starts.add(pair(secret, 0))
	for n := 1; n <= shortestKnown; n++ {
		if head := secret[:n]; !slices.Contains(k.lengths[head], len(secret)) {
			k.lengths[head] = append(k.lengths[head], len(secret))
		}
	}
	for n := shortestKnown; n <= min(distinctive, len(secret)); n++ {
		k.edges[secret[:n]], k.edges[secret[len(secret)-n:]] = true, true
	}
}

// A pairSet has a bit for each pair of bytes. Every run in progress may have one.
type pairSet [1 << 14 / 64]uint64

func (s *pairSet) add(p uint16)      { s[p/64] |= 1 << (p % 64) }
func (s *pairSet) has(p uint16) bool { return s[p/64]&(1<<(p%64)) != 0 }

// pair is exact for ASCII. Other bytes share its values, which costs only a look-up.
func pair(s string, i int) uint16 { return uint16(s[i]&0x7f)<<7 | uint16(s[i+1]&0x7f) }

// spellings returns the forms in which a hidden text may recur: escaped or not, or
// only a part, as an index of names lists it.
func spellings(text string) []string {
	if isReference(text) {
		return nil
	}
	if lines := lineBreaks.Replace(text); strings.Contains(lines, "\n") && len(text) > shortestEncodedKey { // a key, among line numbers and paths
		return slices.DeleteFunc(words(lines, base64Signs), func(w string) bool { return len(w) < distinctive || isWords(w) })
	}
	escaped := plain.Quote(text)
	forms := []string{text, escaped[1 : len(escaped)-1], url.QueryEscape(text), escapes.Replace(text)}
	if unescaped, err := url.PathUnescape(text); err == nil {
		forms = append(forms, unescaped)
	}
	for _, part := range words(text, "_./@-") {
		part = strings.Trim(part, "./@-")
		if looksRandom(part) && strings.ContainsAny(part, "0123456789") {
			forms = append(forms, part)
		}
	}
	return forms
}

func words(s, also string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r > '~' || !isWord(byte(r), also) })
}

// isLabel reports whether a value is only the word for a secret, as in password=password.
func isLabel(value string) bool {
	bare := strings.ToLower(separators.Replace(value))
	return slices.Contains(secretNames[:], bare) || slices.Contains(doubtfulNames[:], bare)
}

// codeWords stand after a secret's name in source code, and are too common to hide everywhere.
var codeWords = strings.Fields("args config data input name options other params pass self settings split this user value")

// isReference reports whether a value is code that names a secret, as cfg.Password does.
func isReference(value string) bool {
	first, _, _ := strings.Cut(value, ".")
	last := value[strings.LastIndexByte(value, '.')+1:]
	isPath := last != value && skip(value, 0, "._") == len(value)
	return slices.Contains(codeWords, value) || strings.HasPrefix(value, "${") ||
		isPath && (first == "self" || first == "this" || secrecyOfEnd(last) != ordinary)
}

// find is the finder of what is known.
func (k *Known) find(s string, hide func(start, end int)) {
	if k == nil {
		return
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	if len(k.values) == 0 {
		return
	}
	for i := 0; i+shortestKnown <= len(s); i++ {
		if !k.starts.has(pair(s, i)) {
			continue
		}
		for _, n := range k.lengths[s[i:i+shortestKnown]] {
			end := i + n
			if end <= len(s) && k.values[s[i:end]] && (n >= distinctive || startsWord(s, i) && skip(s, end, "") == end) {
				hide(i, end)
			}
		}
	}
	k.findHalves(s, hide)
}

// findHalves finds what is left of a secret on either side of a cut.
func (k *Known) findHalves(s string, hide func(start, end int)) {
	const around, inside = " \n[]", "_.+/=@-"
	each(s, cutMark, func(at int) int {
		end := len(strings.TrimRight(strings.TrimSuffix(strings.TrimRight(s[:at], around), `\n`), around))
		for start := skipBack(s, end, inside); start < end; start++ {
			if startsWord(s, start) && k.edges[s[start:min(end, start+distinctive)]] {
				hide(start, end)
				break
			}
		}
		start := afterAnyEscape(s, skipAny(s, at+len(cutMark), around+`\`))
		for end := skip(s, start, inside); end > start; end-- {
			if (end == len(s) || !isWord(s[end], "")) && k.edges[s[max(start, end-distinctive):end]] {
				hide(start, end)
				break
			}
		}
		return at
	})
}
