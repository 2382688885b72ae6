package llm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// A fake answers its nth call, from 1, with the error that answer returns.
type fake struct {
	info   llm.Info
	usage  llm.Usage
	answer func(n int) error
	calls  atomic.Int64
}

func (f *fake) Info() llm.Info { return f.info }

func (f *fake) Generate(context.Context, *llm.Request, func(string)) (*llm.Response, error) {
	if err := f.answer(int(f.calls.Add(1))); err != nil {
		return nil, err
	}
	return &llm.Response{Message: &llm.Message{Role: llm.Assistant}, Usage: f.usage}, nil
}

func failing(err error) *fake { return &fake{answer: func(int) error { return err }} }

func call(ctx context.Context, client *llm.Client, model llm.Model) error {
	_, err := client.Generate(ctx, model, &llm.Request{}, llm.CallOptions{})
	return err
}

// together runs n calls of f at once, and returns their errors and the time they took.
func together(n int, f func() error) ([]error, time.Duration) {
	start, errs := time.Now(), make([]error, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { errs[i] = f() })
	}
	wg.Wait()
	return errs, time.Since(start)
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	for kind, attempts := range map[error]int64{
		llm.ErrRateLimit: 3, llm.ErrUnavailable: 3,
		llm.ErrQuota: 1, llm.ErrAuth: 1, llm.ErrOverflow: 1, llm.ErrRejected: 1, errors.New("other"): 1,
	} {
		for _, failure := range []error{kind, &llm.Error{Kind: kind, Status: 400}} {
			synctest.Test(t, func(t *testing.T) {
				model := failing(failure)
				err := call(t.Context(), llm.NewClient(llm.ClientConfig{MaxAttempts: 3}), model)
				if !errors.Is(err, failure) || model.calls.Load() != attempts {
					t.Errorf("%v: %d attempts ended in %v; want %d", failure, model.calls.Load(), err, attempts)
				}
			})
		}
	}
}

func TestWaitsGrowAndObeyTheProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked := []time.Duration{0, 0, 0, 20 * time.Second, time.Hour}
		bounds := [][2]time.Duration{
			{125 * time.Millisecond, 250 * time.Millisecond}, {250 * time.Millisecond, 500 * time.Millisecond},
			{500 * time.Millisecond, time.Second}, {20 * time.Second, 20 * time.Second}, {time.Minute, time.Minute},
		}
		model := &fake{answer: func(n int) error {
			if n > len(asked) {
				return nil
			}
			return &llm.Error{Kind: llm.ErrUnavailable, Status: 503, RetryAfter: asked[n-1]}
		}}
		start, announced, n := time.Now(), time.Duration(0), 0
		_, err := llm.NewClient(llm.ClientConfig{}).Generate(t.Context(), model, &llm.Request{}, llm.CallOptions{
			OnRetry: func(_ error, wait time.Duration) {
				if wait < bounds[n][0] || wait > bounds[n][1] {
					t.Errorf("wait %d is %v, want it within %v", n, wait, bounds[n])
				}
				announced += wait
				n++
			},
		})
		if err != nil || time.Since(start) != announced {
			t.Errorf("waited %v of %v announced; error %v", time.Since(start), announced, err)
		}
	})
}

func TestDeadEndpointFailsFastAndAnOutageIsOutlasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := &llm.Error{Kind: llm.ErrUnavailable, Message: "connection refused"}
		client := llm.NewClient(llm.ClientConfig{})
		errs, took := together(100, func() error { return call(t.Context(), client, failing(refused)) })
		if !errors.Is(errs[0], refused) || took > 2*time.Second {
			t.Errorf("failed after %v with %v", took, errs[0])
		}

		start := time.Now()
		model := &fake{answer: func(n int) error {
			if n > 1 && time.Since(start) < time.Minute {
				return refused
			}
			return nil
		}}
		if err := errors.Join(call(t.Context(), client, model), call(t.Context(), client, model)); err != nil {
			t.Errorf("an endpoint that had answered was down for a minute: %v", err)
		}
	})
}

func TestCancellingEndsEveryWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		client := llm.NewClient(llm.ClientConfig{Concurrency: 1})
		model := failing(&llm.Error{Kind: llm.ErrRateLimit, RetryAfter: time.Minute})
		errs, took := together(5, func() error { return call(ctx, client, model) })
		for _, err := range errs {
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		}
		if took != time.Second || model.calls.Load() != 1 || !strings.Contains(fmt.Sprint(errs), "rate limited") {
			t.Errorf("%d calls took %v, with errors %v", model.calls.Load(), took, errs)
		}
	})
}

func TestPanicFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := llm.NewClient(llm.ClientConfig{Concurrency: 1})
		func() {
			defer func() { _ = recover() }()
			_ = call(t.Context(), client, &fake{answer: func(int) error { panic("in the model") }})
		}()
		if err := call(t.Context(), client, failing(nil)); err != nil {
			t.Error(err)
		}
	})
}

func TestOverflowsLowerTheLimits(t *testing.T) {
	client := llm.NewClient(llm.ClientConfig{})
	var model *fake
	for _, overflow := range []llm.Error{{Window: 4096}, {MaxInput: 3000}, {Window: 5000, MaxInput: 3500}, {}} {
		overflow.Kind = llm.ErrOverflow
		model = failing(fmt.Errorf("wrapped: %w", &overflow))
		model.info = llm.Lookup("unknown")
		_ = call(t.Context(), client, model)
	}
	if got, _ := client.Info(t.Context(), model); got != (llm.Info{Name: "unknown", Window: 4096, MaxInput: 3000}) {
		t.Errorf("Info = %+v", got)
	}

	elsewhere := &fake{info: model.info}
	elsewhere.info.Endpoint = "elsewhere"
	if got, _ := client.Info(t.Context(), elsewhere); got != elsewhere.info {
		t.Errorf("at another endpoint, Info = %+v", got)
	}
}

type discoverer struct {
	fake
	refusal error
}

func (d *discoverer) Discover(context.Context) error {
	d.info.Window = 2048
	return d.refusal
}

func TestInfoIsWhatTheServerTells(t *testing.T) {
	client := llm.NewClient(llm.ClientConfig{})
	if info, err := client.Info(t.Context(), &discoverer{}); err != nil || info.Window != 2048 {
		t.Errorf("%+v, %v", info, err)
	}
	if _, err := client.Info(t.Context(), &discoverer{refusal: llm.ErrAuth}); !errors.Is(err, llm.ErrAuth) {
		t.Error(err)
	}
}
