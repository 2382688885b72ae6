package llm_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// A crowded server takes so many calls at once, and fails one in ten of those.
type crowded struct {
	room       int
	latency    time.Duration
	retryAfter time.Duration
	failure    error

	mu            sync.Mutex
	random        *rand.Rand
	running, peak int
}

func (s *crowded) answer(int) error {
	const trip = time.Millisecond
	time.Sleep(trip)
	defer time.Sleep(trip)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running >= s.room {
		return &llm.Error{Kind: llm.ErrRateLimit, Status: 429, RetryAfter: s.retryAfter}
	}
	if s.failure != nil && s.random.IntN(10) == 0 {
		return s.failure
	}
	s.running++
	s.peak = max(s.peak, s.running)
	latency := s.latency/2 + time.Duration(s.random.Int64N(int64(s.latency)))
	s.mu.Unlock()
	time.Sleep(latency)
	s.mu.Lock()
	s.running--
	return nil
}

func (s *crowded) model() *fake {
	s.random = rand.New(rand.NewPCG(1, 2))
	return &fake{answer: s.answer}
}

func TestACrowdGetsThroughANarrowServer(t *testing.T) {
	unavailable := &llm.Error{Kind: llm.ErrUnavailable, Status: 503}
	for _, server := range []*crowded{
		{room: 8, latency: 20 * time.Millisecond, failure: unavailable},
		{room: 8, latency: 2 * time.Second, failure: unavailable},
		{room: 8, latency: 2 * time.Second, failure: unavailable, retryAfter: time.Second},
		{room: 8, latency: 2 * time.Second, failure: &llm.Error{Kind: llm.ErrRateLimit, Status: 429}},
		{room: 2, latency: 20 * time.Millisecond, failure: unavailable},
		{room: 2, latency: 20 * time.Second, failure: unavailable},
		{room: 2, latency: 20 * time.Millisecond, failure: unavailable, retryAfter: time.Second},
	} {
		for _, callers := range []int{1000, 2000} {
			name := fmt.Sprintf("%d callers, room for %d, latency %v, retry after %v, %v", callers, server.room, server.latency, server.retryAfter, server.failure)
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					client, model := llm.NewClient(llm.ClientConfig{}), server.model()
					// The last hundredth waits on its own bad luck, not on the crowd.
					var finished atomic.Int64
					var took time.Duration
					start := time.Now()
					errs, _ := together(callers, func() error {
						err := call(t.Context(), client, model)
						if finished.Add(1) == int64(callers*99/100) {
							took = time.Since(start)
						}
						return err
					})
					if err := errors.Join(errs...); err != nil {
						t.Fatal(err)
					}
					// Nothing is known before the first wave, so each caller may be refused once.
					attempts := float64(model.calls.Load()) / float64(callers)
					slowdown := float64(took) / float64(server.latency*time.Duration(callers/server.room))
					t.Logf("%.2f attempts a caller, in %.2f times the least possible time", attempts, slowdown)
					if attempts > 2.5 || slowdown > 2.5 {
						t.Error("want at most 2.5 of each")
					}
				})
			})
		}
	}
}

func TestConcurrencyRecoversAfterA429(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := llm.NewClient(llm.ClientConfig{Concurrency: 50, MaxAttempts: 1})
		_ = call(t.Context(), client, failing(llm.ErrRateLimit))
		server := &crowded{room: 1000, latency: time.Second}
		model := server.model()
		if _, took := together(500, func() error { return call(t.Context(), client, model) }); server.peak != 50 || took > 30*time.Second {
			t.Errorf("took %v, with at most %d at once", took, server.peak)
		}
	})
}

func TestA429PausesItsEndpointAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := llm.NewClient(llm.ClientConfig{MaxAttempts: 1})
		_ = call(t.Context(), client, failing(&llm.Error{Kind: llm.ErrRateLimit, RetryAfter: 7 * time.Second}))
		for _, c := range []struct {
			endpoint string
			want     time.Duration
		}{{"another", 0}, {"", 7 * time.Second}} {
			model := failing(nil)
			model.info.Endpoint = c.endpoint
			if _, took := together(3, func() error { return call(t.Context(), client, model) }); took != c.want {
				t.Errorf("endpoint %q took %v, want %v", c.endpoint, took, c.want)
			}
		}
	})
}

func TestEndlessRefusalsEndTheWholeQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, model := llm.NewClient(llm.ClientConfig{}), failing(&llm.Error{Kind: llm.ErrRateLimit, Status: 429})
		errs, took := together(1000, func() error { return call(t.Context(), client, model) })
		for _, err := range errs {
			if !errors.Is(err, llm.ErrRateLimit) {
				t.Fatal(err)
			}
		}
		if took < time.Minute || took > 5*time.Minute || model.calls.Load() > 1100 {
			t.Errorf("gave up after %v and %d calls", took, model.calls.Load())
		}
	})
}

func TestRates(t *testing.T) {
	for _, c := range []struct {
		name   string
		cfg    llm.ClientConfig
		tokens int
		usage  llm.Usage
		want   time.Duration // until the last of 11 calls starts
	}{
		{"no limit", llm.ClientConfig{}, 1000, llm.Usage{}, 0},
		{"requests", llm.ClientConfig{RequestsPerMinute: 10}, 0, llm.Usage{}, time.Minute},
		{"tokens", llm.ClientConfig{TokensPerMinute: 5000}, 1000, llm.Usage{}, 2 * time.Minute},
		{"output counts", llm.ClientConfig{TokensPerMinute: 5000}, 1000, llm.Usage{Input: 1000, Output: 500}, 3 * time.Minute},
		{"a call above the allowance", llm.ClientConfig{TokensPerMinute: 500}, 1000, llm.Usage{}, 20 * time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, model := llm.NewClient(c.cfg), failing(nil)
				model.usage = c.usage
				errs, took := together(11, func() error {
					_, err := client.Generate(t.Context(), model, &llm.Request{}, llm.CallOptions{Tokens: c.tokens})
					return err
				})
				if err := errors.Join(errs...); err != nil || took != c.want {
					t.Errorf("took %v, want %v; error %v", took, c.want, err)
				}
			})
		})
	}
}
