package linematch_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/tools/builtin/internal/linematch"
)

func join(random *rand.Rand, parts []string, n int) string {
	var b strings.Builder
	for range n {
		b.WriteString(parts[random.IntN(len(parts))])
	}
	return b.String()
}

func agreesWithRegexp(t *testing.T, reference *regexp.Regexp, text string) {
	t.Helper()
	pattern, err := linematch.Compile(reference.String())
	if err != nil {
		t.Fatal(err)
	}
	matcher, want := pattern.Matcher(), 0
	for line := range strings.Lines(text) {
		matches := reference.MatchString(strings.TrimSuffix(line, "\n"))
		if matches {
			want++
		}
		if got := matcher.Count([]byte(line)); (got == 1) != matches {
			t.Fatalf("%s counts %d in %q", reference, got, line)
		}
	}
	if got := matcher.Count([]byte(text)); got != want {
		t.Fatalf("%s counts %d in %q, want %d", reference, got, text, want)
	}
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	syntax := strings.Fields(`a b ab k É 日 \x{FFFD} . (?s:.) \s \w \W \pL [^a] \n ^ $ \A \z \b \B (?i) (?m) * + ? {2} {0,2} | ( ) (ab|ba) (ab)`)
	letters := []string{"a", "b", "ab", "A", "k", "\u212a", "é", "É", "日", " ", "_", "\xe6", "\uFFFD", "\n", "\n"}
	for range 5000 {
		if reference, err := regexp.Compile(join(random, syntax, 1+random.IntN(6))); err == nil {
			agreesWithRegexp(t, reference, join(random, letters, 60)+"\n")
		}
	}
}

func TestAPatternWithMoreStatesThanAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var text strings.Builder
	for range 100 {
		text.WriteString(join(random, []string{"a", "b"}, 200) + "\n")
	}
	agreesWithRegexp(t, regexp.MustCompile(`a[ab]{15}$`), text.String())
}
