package search_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/search"
	"github.com/agentteam/agentteam/memory/sqlite"
)

var id = memory.LogID{Run: "run", Agent: "agent"}

// say appends a user's message for each text.
func say(t testing.TB, store memory.Store, texts ...string) {
	t.Helper()
	last, err := memory.Last(t.Context(), store, id, "")
	if err != nil {
		t.Fatal(err)
	}
	entries := make([]memory.Entry, len(texts))
	for i, text := range texts {
		entries[i] = memory.Entry{Pos: i, Kind: memory.KindMessage, Message: &llm.Message{Role: llm.User, Text: text}}
		if last != nil {
			entries[i].Pos += last.Pos + 1
		}
	}
	if err := store.Append(t.Context(), id, entries...); err != nil {
		t.Fatal(err)
	}
}

func open(store memory.Store) *search.Index { return search.New(store, id, "recall") }

// find returns the text of each hit.
func find(t testing.TB, index *search.Index, query string) (texts []string) {
	t.Helper()
	if err := index.Update(t.Context()); err != nil {
		t.Error(err)
	}
	hits, err := search.Across(t.Context(), query, search.Source{Index: index, Before: 1 << 30})
	if err != nil {
		t.Error(err)
	}
	for _, hit := range hits {
		texts = append(texts, hit.Text)
	}
	return texts
}

func requireFirst(t testing.TB, index *search.Index, query, want string) {
	t.Helper()
	if got := find(t, index, query); len(got) == 0 || got[0] != want {
		t.Errorf("%q found %.80q; want %q first", query, got[:min(len(got), 3)], want)
	}
}

// chatter returns n different texts of some 200 bytes, whose words are as unevenly frequent as real ones.
func chatter(n int) []string {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	rank := rand.NewZipf(random, 1.1, 2, 20_000)
	texts := make([]string, n)
	for i := range texts {
		words := []string{fmt.Sprintf("order ORD-%d", i)}
		for range 30 {
			words = append(words, madeUp(rank.Uint64()))
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

func madeUp(rank uint64) string {
	var word []byte
	for n := rank + 70; n > 0; n /= 70 {
		word = append(word, "bdfgklmnprstvz"[n%14], "aeiou"[n/14%5])
	}
	return string(word)
}

func openSQLite(t testing.TB) memory.Store {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestTheBestMatchComesFirst(t *testing.T) {
	cases := []struct {
		text    string
		queries []string
	}{
		{"The migration failed because the disk was full.", []string{"Why did the migrations fail?", "migration zeppelin", "migraton"}},
		{"We bought two servers in May.", []string{"what did we buy"}},
		{"const maxRetryAfter = 90", []string{"maxRetryAfter", "max_retry_after", "MAXRETRYAFTER"}},
		{"func parseHTTPHeader(line string)", []string{"http header", "parseHTTPHeader("}},
		{"see /src/llm/client.go:42", []string{"llm/client.go", "/src/llm/client.go", "src client.go"}},
		{"the llm client must go", []string{"llm client must go"}},
		{"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", []string{"9fceb02"}},
		{"ticket INC-20417 is open", []string{"inc-20417", "20417"}},
		{"Übersicht der Lieferungen, Straße 5", []string{"ubersicht", "U\u0308bersicht", "Lieferung", "STRASSE"}},
		{"Остатки записаны в отчёты/склад_аб.txt", []string{"что на складе?", "отчет", "склад_аб.txt"}},
		{"数据库连接在凌晨三点超时了", []string{"数据库为什么超时？", "凌晨", "晨"}},
		{"東京のサーバーを再起動しました", []string{"サーバーはいつ再起動した？", "ｻｰﾊﾞｰ"}},
		{"서울에서 회의를 했습니다", []string{"회의는 어디"}},
		{"เซิร์ฟเวอร์ล่มเมื่อคืน", []string{"ล่ม"}},
		{"وصلت الشحنة إلى الميناء", []string{"شحنة"}},
		{"बैठक सोमवार को होगी", []string{"बैठक कब है"}},
		{"shipped 🚀", []string{"🚀"}},
		{"to be or not to be", []string{"to be"}},
	}
	store := memory.NewInMemory()
	for _, c := range cases {
		say(t, store, c.text)
	}
	say(t, store, "the retry came after the max", "ticket INC-20418 is open", "数据已经备份")
	index := open(store)
	for _, c := range cases {
		for _, query := range c.queries {
			requireFirst(t, index, query, c.text)
		}
	}
	for _, query := range []string{"zeppelin", "where is the zeppelin?", "", "?!"} {
		if got := find(t, index, query); got != nil {
			t.Errorf("%q found %q", query, got)
		}
	}
}

func TestAnAnswerIsFoundByItsQuestionThoughTheQueryIsInTheLog(t *testing.T) {
	const answer, query = "Lisbon, on the second floor of the old customs house by the river.", "Where will the spring workshop be held?"
	store := memory.NewInMemory()
	say(t, store, slices.Concat([]string{"Any news of a place for the workshop?", answer}, chatter(50), []string{query})...)
	if got := find(t, open(store), query); !slices.Contains(got, answer) {
		t.Errorf("found %.60q", got)
	}
}

func TestRepeatsAreShownOnceAndCrowdNothingOut(t *testing.T) {
	const failure = "job 7 ended with an error after a long wait"
	store := memory.NewInMemory()
	say(t, store, append([]string{failure}, slices.Repeat([]string{"job 7 pending"}, 500)...)...)
	if got := find(t, open(store), "job 7"); !slices.Equal(got, []string{"job 7 pending", failure}) {
		t.Errorf("found %q", got)
	}
}

func TestPassagesSplitNoCharacterAndNoEscape(t *testing.T) {
	for raw, read := range map[string]string{"満杯": "満杯", `\u6e80\u676f\ud83d\ude00`: "満杯😀", `\\\"\u6e80`: `\"満`} {
		for shift := range 12 {
			store := memory.NewInMemory()
			say(t, store, `"`+strings.Repeat("x", shift)+strings.Repeat(raw, 300)+`"`)
			found := find(t, open(store), "満")
			for _, text := range found {
				if !utf8.ValidString(text) || !strings.Contains(strings.Repeat(read, 301), strings.Trim(text, `"x`)) {
					t.Fatalf("a passage of %s is %q", raw, text)
				}
			}
			if len(found) < 2 {
				t.Fatalf("%s has %d passages", raw, len(found))
			}
		}
	}
}

// A plainStore has only the methods of [memory.Store].
type plainStore struct{ memory.Store }

// A readOnlyIndex is a store whose index cannot be written.
type readOnlyIndex struct{ *memory.InMemory }

func (readOnlyIndex) AppendIndex(context.Context, memory.LogID, int, map[int64][]byte) error {
	return errors.New("permission denied")
}

func TestEveryStoreRanksAlikeWheneverItWasIndexed(t *testing.T) {
	texts := chatter(1500)
	queries := []string{"ORD-3", "order ORD-1499", madeUp(0), madeUp(40) + " " + madeUp(900)}
	atOnce := memory.NewInMemory()
	say(t, atOnce, texts...)

	for name, store := range map[string]memory.Store{
		"in memory": memory.NewInMemory(), "SQLite": openSQLite(t),
		"plain": plainStore{memory.NewInMemory()}, "read-only": readOnlyIndex{memory.NewInMemory()},
	} {
		indexes := []*search.Index{open(store), open(store), open(store)}
		for some := range slices.Chunk(texts, 130) {
			say(t, store, some...)
			var racing sync.WaitGroup
			for _, index := range indexes {
				racing.Go(func() { requireFirst(t, index, some[0], some[0]) })
			}
			racing.Wait()
		}
		for _, query := range queries {
			want := find(t, open(atOnce), query)
			for _, index := range append(indexes, open(store)) {
				if got := find(t, index, query); !slices.Equal(got, want) || len(want) == 0 {
					t.Errorf("%s: %q found %.20q; want %.20q", name, query, got, want)
				}
			}
		}
	}
}

// A countingStore counts what is read from it.
type countingStore struct {
	*memory.InMemory
	entries, bytes int
}

func (s *countingStore) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	entries, err := s.InMemory.Read(ctx, log, q)
	s.entries += len(entries)
	return entries, err
}

func (s *countingStore) ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error) {
	blocks, err := s.InMemory.ReadIndex(ctx, log, key, before, limit)
	for _, b := range blocks {
		s.bytes += len(b.Data)
	}
	return blocks, err
}

func TestANewProcessReadsNoMoreOfALongerLog(t *testing.T) {
	const old = "the order for the zeppelin"
	store := &countingStore{InMemory: memory.NewInMemory()}
	say(t, store, old)
	var read []int
	for _, total := range []int{8_000, 24_000} {
		for some := range slices.Chunk(chatter(total), 1000) {
			say(t, store, some...)
			find(t, open(store), "")
		}
		store.entries, store.bytes = 0, 0
		requireFirst(t, open(store), "zeppelin order "+madeUp(0), old)
		if store.entries > search.MaxHits {
			t.Errorf("%d entries were read", store.entries)
		}
		read = append(read, store.bytes)
	}
	if read[1] > 2*read[0] {
		t.Errorf("bytes of the index read, of a log and one four times as long: %v", read)
	}
}

// BenchmarkSearch times a query by a new [search.Index], as in a new process, on a log that has been searched before.
func BenchmarkSearch(b *testing.B) {
	for _, kind := range []string{"memory", "sqlite"} {
		for _, size := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				store := memory.Store(memory.NewInMemory())
				if kind == "sqlite" {
					store = openSQLite(b)
				}
				say(b, store, chatter(size)...)
				b.ResetTimer()
				find(b, open(store), "")
				indexing := b.Elapsed()
				query := fmt.Sprintf("which order had %s and %s, as ORD-77 did?", madeUp(5), madeUp(300))
				for b.Loop() {
					find(b, open(store), query)
				}
				b.ReportMetric(float64(indexing.Milliseconds()), "ms/first")
			})
		}
	}
}
