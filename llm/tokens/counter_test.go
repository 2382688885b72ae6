package tokens_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"github.com/agentteam/agentteam/llm/tokens"
)

var encodings = []string{"o200k_base", "cl100k_base"}

// references is tiktoken-go as it is usually set up.
var references = sync.OnceValue(func() map[string]*tiktoken.Tiktoken {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	all := map[string]*tiktoken.Tiktoken{}
	for _, name := range encodings {
		reference, err := tiktoken.GetEncoding(name)
		if err != nil {
			panic(err)
		}
		all[name] = reference
	}
	return all
})

func checkCount(t *testing.T, encoding, text string) {
	t.Helper()
	got, want := tokens.For(encoding).Count(text), len(references()[encoding].EncodeOrdinary(text))
	if got != want {
		t.Fatalf("%s: %d tokens, want %d, in the %d bytes of %.200q", encoding, got, want, len(text), text)
	}
}

// fragments has something of every class and rule of the splitter.
var fragments = []string{
	"a", "the", "ing", "A", "HTTP", "é", "É", "ǅ", "ʰ", "ſ", "中", "文字", "한", "ก", "ั", "\u0301", "я", "Я",
	"'", "'s", "'T", "'re", "'VE", "'m", "'lL", "'d", "'l", "'r", "1", "234", "²", "٣", "Ⅷ",
	" ", " ", "  ", "\t", "\n", "\r", "\r\n", "\v", "\u00a0", "\u0085", "\u2028", "\u3000", "\ufeff",
	".", "/", "_", "==", "{\"", "，", "😀", "\x00", "\x1c", "\xff", "\xe4\xb8", "\ufffd", "<|endoftext|>",
}

func mix(random *rand.Rand, parts []string, n int) string {
	var b strings.Builder
	for range n {
		b.WriteString(parts[random.IntN(len(parts))])
	}
	return b.String()
}

func TestCountEqualsTiktoken(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		text := mix(random, fragments, random.IntN(12))
		for _, encoding := range encodings {
			checkCount(t, encoding, text)
		}
	}
}

// runs are alphabets whose characters form one unbroken piece.
var runs = [][]string{
	{"a"}, {"abc"}, {" "}, {"\n"}, {"="}, {"-"}, {"中"}, {"한"}, {"😀"}, {"\xff"},
	{"A", "C", "G", "T"}, {" ", "\t", "\n"}, {"--------", "=", "****"}, {strings.Repeat(" ", 50), "\n"},
	strings.Split("abcdefghijklmnopqrstuvwxyz", ""), strings.Split("的一是不了人我在有他这为之大来以个中上们龘", ""),
}

func TestCountEqualsTiktokenOnUnbrokenRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, alphabet := range runs {
		for _, size := range []int{255, 257, 700, 1025, 3001} {
			text := mix(random, alphabet, size)[:size]
			for _, encoding := range encodings {
				checkCount(t, encoding, text)
			}
		}
	}
}

// A quadratic merge would need many minutes for this.
func TestCountHugeRun(t *testing.T) {
	const size = 2 << 20
	if got := tokens.For("").Count(strings.Repeat("a", size)); got != size/8 {
		t.Errorf("%d tokens, want one for every eight letters, %d", got, size/8)
	}
}

func TestCountConcurrently(t *testing.T) {
	text := mix(rand.New(rand.NewPCG(3, 3)), fragments, 5000)
	want := tokens.For("").Count(text)
	counter := tokens.Unloaded()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if got := counter.Count(text); got != want {
				t.Errorf("%d tokens, want %d", got, want)
			}
		})
	}
	wg.Wait()
}

func TestOtherEncodingsCountAsO200k(t *testing.T) {
	const text = "東京は日本の首都です"
	want := tokens.For("o200k_base").Count(text)
	if tokens.For("cl100k_base").Count(text) == want {
		t.Fatal("the text does not tell the encodings apart")
	}
	for _, name := range []string{"", "p50k_base", "claude"} {
		if got := tokens.For(name).Count(text); got != want {
			t.Errorf("For(%q): %d tokens, want %d", name, got, want)
		}
	}
}

func TestEstimate(t *testing.T) {
	for text, want := range map[string]int{"": 0, "a": 1, "four": 1, "fives": 2, "中文字符": 3} {
		if got := tokens.Estimate().Count(text); got != want {
			t.Errorf("%q: %d tokens, want %d", text, got, want)
		}
	}
}

func FuzzCount(f *testing.F) {
	f.Add(strings.Join(fragments, ""), uint8(0))
	f.Add("They'RE  here:\r\n/x 12345 中A", uint8(0))
	f.Add("-=", uint8(200))
	f.Fuzz(func(t *testing.T, text string, repeats uint8) {
		text = strings.Repeat(text, 1+int(repeats))
		for _, encoding := range encodings {
			checkCount(t, encoding, text[:min(len(text), 340)]) // within 1 KB even if every byte is invalid
		}
	})
}

func BenchmarkFirstCount(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		tokens.Unloaded().Count("antidisestablishmentarianism")
	}
}

func BenchmarkCountUnbrokenRun(b *testing.B) {
	for _, alphabet := range runs {
		b.Run(fmt.Sprintf("%+.6q", strings.Join(alphabet, "")), func(b *testing.B) {
			const size = 100_000
			random := rand.New(rand.NewPCG(4, 4))
			text := strings.ToValidUTF8(mix(random, alphabet, size)[:size], "\ufffd")
			b.SetBytes(size)
			for b.Loop() {
				b.StopTimer()
				c := tokens.Unloaded() // whose memo is empty
				c.Count("loads the vocabulary")
				b.StartTimer()
				c.Count(text)
			}
		})
	}
}
