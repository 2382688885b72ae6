package offline

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/internal/lazy"
)

const (
	maxKeywords = 8
	// The lengths of a word that may be a keyword, and the least that is left of it as a stem.
	shortestWord, longestWord = 3, 60
	shortestStem              = 4

	maxKeywordScore = 6
	sentenceWords   = 8 // a line of a document with fewer is a heading or a scrap
	testDiscount    = 3 // divides the score of a line in a test
)

// commonWords say how to work, or nothing at all, so they are not searched for.
var commonWords = strings.Fields(`about above after all also and answer any anything are because been before best between both but
	can cite code could describe did document documents does each every explain file files find focus folder for from give had has have
	how into its just know known line lines list logs look made main make many matter matters may more most much must need not off only other our out
	over please question read report repository review rules said say says search should show some source such summarise summarize
	tell than that the their them then there these they thing things this those use used very want was were what when where
	which while who whom why will with work would write you your`)

var (
	testPath = lazy.Regexp(`(?i)(^|/)(tests?|testdata|vendor|node_modules|third_party|fixtures)/|[_.](test|spec|min)\.|(^|/)(test_|doc\.go$)`)
	comment  = lazy.Regexp(`^\s*(//|#|\*|/\*)`)
)

// A focus is what an agent looks for.
type focus struct {
	domain   *domain // nil for any file
	rules    []rule
	keywords []string // stems, in lower case
}

// focusOf prefers what is said of this agent to what is said to the whole team.
func focusOf(b *brief) (f focus) {
	sources := []string{b.role, b.instructions(), b.task + " " + b.item, b.objective}
	for _, text := range sources {
		most := 0
		for _, d := range []*domain{code, logs, documents} {
			if n := mentions(text, d.cues); n > most {
				f.domain, most = d, n
			}
		}
		if f.domain != nil {
			break
		}
	}
	f.keywords = keywordsOf(b.question())
	if f.keywords == nil && f.domain != code && f.domain != logs {
		f.keywords = keywordsOf(b.objective + " " + b.instructions())
	}
	if f.domain == nil {
		return f
	}
	if f.domain == documents {
		sources = sources[:2] // the question's words are what is searched for
	}
	for _, text := range sources {
		for _, t := range f.domain.topics {
			if mentions(text, t.cues) > 0 {
				f.rules = append(f.rules, t.rules...)
			}
		}
		if f.rules != nil {
			return f
		}
	}
	if f.domain != documents && (f.keywords == nil || mentions(strings.Join(sources, " "), "review audit bug defect problem wrong incident") > 0) {
		for _, t := range f.domain.topics {
			f.rules = append(f.rules, t.rules...)
		}
	}
	return f
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_'
	})
}

// mentions counts the words of text that start with one of the cues.
func mentions(text, cues string) (n int) {
	list := strings.Fields(cues)
	for _, word := range wordsOf(text) {
		if slices.ContainsFunc(list, func(cue string) bool { return strings.HasPrefix(word, cue) }) {
			n++
		}
	}
	return n
}

func keywordsOf(text string) (keywords []string) {
	for _, word := range wordsOf(pathLike().ReplaceAllString(text, " ")) {
		if len(word) < shortestWord || len(word) > longestWord || slices.Contains(commonWords, word) {
			continue
		}
		for _, ending := range []string{"ies", "ing", "ed", "es", "s", "e", "y"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= shortestStem {
				word = stem
				break
			}
		}
		if !slices.Contains(keywords, word) && len(keywords) < maxKeywords {
			keywords = append(keywords, word)
		}
	}
	return keywords
}

// byKeyword reports whether keywords find the lines. Otherwise rules do, and keywords favour some.
func (f *focus) byKeyword() bool { return f.rules == nil || f.domain == documents }

func (f *focus) glob() string { return cmp.Or(f.domain, &domain{}).glob }

// searches returns what to grep for. Lines with two keywords come first, since each
// keyword alone may match more than can be read.
func (f *focus) searches() (searches []rule) {
	if !f.byKeyword() {
		return f.rules
	}
	if either := "(" + strings.Join(f.keywords, "|") + ")"; len(f.keywords) > 1 {
		searches = append(searches, ruleOf(0, "two of the task's words", "(?i)"+either+".*"+either))
	}
	for _, keyword := range f.keywords {
		searches = append(searches, ruleOf(0, `"`+keyword+`"`, "(?i)"+keyword))
	}
	return searches
}

// keywordsIn returns, for each keyword, the first word of text that holds it.
func (f *focus) keywordsIn(text string) (found []string) {
	words := wordsOf(text)
	for _, keyword := range f.keywords {
		holds := func(word string) bool {
			return strings.HasPrefix(word, keyword) || len(keyword) >= shortestStem && strings.Contains(word, keyword)
		}
		if at := slices.IndexFunc(words, holds); at >= 0 && len(words[at]) <= 2*len(keyword)+8 {
			found = append(found, words[at])
		} else if at >= 0 { // a script without spaces
			found = append(found, keyword)
		}
	}
	return found
}

// judge scores a line, and returns the rule that it matches best, if any. The score
// is zero for a line of no interest.
func (f *focus) judge(path, text string, width int) (found finding, best rule) {
	at := 0
	for _, r := range f.rules {
		match := r.pattern().FindStringIndex(text)
		if match == nil || r.score <= best.score {
			continue
		}
		// In a comment, only a rule about comments counts.
		if lead := comment().FindString(text); f.domain != code || lead == "" || match[0] < len(lead) {
			best, at = r, match[0]
		}
	}
	words := f.keywordsIn(text)
	switch {
	case f.byKeyword() && len(words) > 0:
		found = finding{score: 1 + min(2*len(words), maxKeywordScore) + best.score/2, why: "mentions " + strings.Join(words, ", ")}
		if best.why != "" {
			found.why += ", and " + best.why
		}
		if f.domain == documents && len(wordsOf(text)) < sentenceWords || strings.HasPrefix(text, "#") {
			found.score -= 2 // a heading or a scrap says little
		}
		at = min(max(0, strings.Index(strings.ToLower(text), words[0])), len(text))
	case !f.byKeyword() && best.pattern != nil:
		found = finding{score: best.score + min(len(f.keywordsIn(path+" "+text)), 1), why: best.why}
	default:
		return finding{}, rule{}
	}
	if f.domain == code && testPath().MatchString(path) {
		found.score = max(1, found.score/testDiscount)
	}
	if best.secret {
		text = text[:at+strings.IndexAny(text[at:], ":=")] + "…"
	}
	found.quote = excerpt(text, at, width)
	return found, best
}
