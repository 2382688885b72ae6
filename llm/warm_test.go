package llm_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// A timed model notes when each call arrives, on the clock of a synctest bubble.
type timed struct {
	reply func(n int, req *llm.Request, onText func(string)) error

	mu       sync.Mutex
	arrivals []time.Time
}

func (*timed) Info() llm.Info { return llm.Info{Name: "timed"} }

func (m *timed) Generate(_ context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	m.mu.Lock()
	m.arrivals = append(m.arrivals, time.Now())
	n := len(m.arrivals)
	m.mu.Unlock()
	return &llm.Response{Message: &llm.Message{Role: llm.Assistant}}, m.reply(n, req, onText)
}

func opening(text string) *llm.Request {
	return &llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: text}}}
}

var manual = strings.Repeat("A line of the manual.\n", 2000)

func takesAMinute(int, *llm.Request, func(string)) error {
	time.Sleep(time.Minute)
	return nil
}

func TestOnlyCallsThatShareALongPrefixWaitForTheFirst(t *testing.T) {
	beginsAfterASecond := func(begin func(*llm.Request, func(string))) func(int, *llm.Request, func(string)) error {
		return func(n int, req *llm.Request, onText func(string)) error {
			time.Sleep(time.Second)
			begin(req, onText)
			return takesAMinute(n, req, onText)
		}
	}
	writes := beginsAfterASecond(func(_ *llm.Request, onText func(string)) { onText("Well") })
	failsUpTo := func(last int) func(int, *llm.Request, func(string)) error {
		return func(n int, _ *llm.Request, _ func(string)) error {
			time.Sleep(time.Second)
			if n <= last {
				return &llm.Error{Kind: llm.ErrRejected}
			}
			return nil
		}
	}
	shared := func(item string) string { return manual + item }
	for name, test := range map[string]struct {
		prompt func(item string) string
		reply  func(int, *llm.Request, func(string)) error
		want   []int // the second at which each call arrives
	}{
		"shared":          {shared, writes, []int{0, 1, 1, 1}},
		"thinks first":    {shared, beginsAfterASecond(func(req *llm.Request, _ func(string)) { req.OnBegin() }), []int{0, 1, 1, 1}},
		"silent":          {shared, takesAMinute, []int{0, 15, 15, 15}},
		"the first fails": {shared, failsUpTo(1), []int{0, 1, 2, 2}},
		"all fail":        {shared, failsUpTo(4), []int{0, 1, 2, 2}},
		"short":           {func(item string) string { return manual[:3000] + item }, takesAMinute, []int{0, 0, 0, 0}},
		"unrelated":       {func(item string) string { return manual[:3000] + item + manual }, takesAMinute, []int{0, 0, 0, 0}},
		"two prefixes":    {func(item string) string { return item[:1] + manual + item }, writes, []int{0, 0, 1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, model, start := llm.NewClient(llm.ClientConfig{}), &timed{reply: test.reply}, time.Now()
				var calls sync.WaitGroup
				for _, item := range []string{"a1", "a2", "b1", "b2"} {
					calls.Go(func() { _, _ = client.Generate(t.Context(), model, opening(test.prompt(item)), llm.CallOptions{}) })
				}
				calls.Wait()
				var got []int
				for _, at := range model.arrivals {
					got = append(got, int(at.Sub(start).Seconds()))
				}
				if !slices.Equal(got, test.want) {
					t.Errorf("the calls arrived at %v, want %v", got, test.want)
				}
			})
		})
	}
}

func TestACallThatWaitsForTheCacheCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		client, model := llm.NewClient(llm.ClientConfig{}), &timed{reply: func(int, *llm.Request, func(string)) error {
			<-release
			return nil
		}}
		go func() { _, _ = client.Generate(t.Context(), model, opening(manual), llm.CallOptions{}) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := client.Generate(ctx, model, opening(manual), llm.CallOptions{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkAFirstRequest(b *testing.B) {
	for _, size := range []int{1, 100} {
		b.Run(strconv.Itoa(size*len(manual)), func(b *testing.B) {
			client, model, req := llm.NewClient(llm.ClientConfig{}), failing(nil), opening(strings.Repeat(manual, size))
			for b.Loop() {
				_, _ = client.Generate(b.Context(), model, req, llm.CallOptions{})
			}
		})
	}
}
