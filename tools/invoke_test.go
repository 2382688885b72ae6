package tools_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools"
)

func toolOf[Out any](fn func(context.Context) (Out, error)) tools.Tool {
	return tools.New("test", "", func(ctx context.Context, _ struct{}) (Out, error) { return fn(ctx) })
}

func TestCallKeyReachesTheFunction(t *testing.T) {
	tool := toolOf(func(ctx context.Context) (string, error) { return tools.CallKey(ctx), nil })
	if got, err := tool.Invoke(t.Context(), tools.Call{Key: "run/7"}); err != nil || got.Text != "run/7" {
		t.Errorf("got %q, %v", got.Text, err)
	}
}

func TestEveryFailureIsAnError(t *testing.T) {
	for want, tool := range map[string]tools.Tool{
		"panicked: boom":   toolOf(func(context.Context) (string, error) { panic("boom") }),
		"without a result": toolOf(func(context.Context) (string, error) { runtime.Goexit(); return "", nil }),
		"no Run":           {Name: "empty"},
	} {
		if _, err := tool.Invoke(t.Context(), call("")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	pending := toolOf(func(context.Context) (string, error) { return "", fmt.Errorf("job 3: %w", tools.ErrPending) })
	if _, err := pending.Invoke(t.Context(), call("")); !errors.Is(err, tools.ErrPending) {
		t.Errorf("got %v, want ErrPending", err)
	}
}

func TestInvokeReturnsOnTime(t *testing.T) {
	for _, test := range []struct {
		name                    string
		timeout, cancel, wantAt time.Duration
		want                    error
	}{
		{"default timeout", 0, time.Hour, 2 * time.Minute, tools.ErrTimeout},
		{"own timeout", time.Second, time.Hour, time.Second, tools.ErrTimeout},
		{"no timeout", -1, time.Hour, time.Hour, context.Canceled},
		{"cancelled first", 0, time.Second, time.Second, context.Canceled},
	} {
		for _, heeds := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/heeds=%t", test.name, heeds), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					tool := toolOf(func(ctx context.Context) (string, error) {
						if !heeds {
							ctx = t.Context()
						}
						<-ctx.Done()
						return "", errors.New("connection closed")
					})
					tool.Timeout = test.timeout
					ctx, cancel := context.WithCancel(t.Context())
					defer time.AfterFunc(test.cancel, cancel).Stop()

					start := time.Now()
					_, err := tool.Invoke(ctx, call(""))
					if !errors.Is(err, test.want) || time.Since(start) != test.wantAt {
						t.Errorf("got %v after %v", err, time.Since(start))
					}
				})
			})
		}
	}
}

func TestCancelledCallDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		tool := toolOf(func(context.Context) (string, error) { t.Error("the tool ran"); return "", nil })
		if _, err := tool.Invoke(ctx, call("")); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestResultsAreBounded(t *testing.T) {
	invoke := func(result tools.Result) tools.Result {
		got, err := toolOf(func(context.Context) (tools.Result, error) { return result, nil }).Invoke(t.Context(), call(""))
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	got := invoke(tools.Result{Text: "x" + strings.Repeat("é", maxResultBytes/2+5)})
	if note := got.Text[maxResultBytes-1:]; !strings.HasPrefix(note, "\n[12 more bytes were discarded") || !utf8.ValidString(got.Text) {
		t.Errorf("the text ends in %q", note)
	}

	image := llm.Image{MediaType: "image/png", Data: make([]byte, 12<<20)}
	got = invoke(tools.Result{Text: "three", Images: []llm.Image{image, image, image}})
	if len(got.Images) != 2 || !strings.HasPrefix(got.Text, "three\n[1 of 3 images were discarded") {
		t.Errorf("got %d images and %q", len(got.Images), got.Text)
	}
}

func TestBytesAreNeverReplacedInSilence(t *testing.T) {
	for text, invalid := range map[string]bool{"Gr\xf6\xdfe": true, "Größe \uFFFD": false, `C:\ufffd`: false} {
		for _, out := range []any{text, []string{text}} {
			got, err := toolOf(func(context.Context) (any, error) { return out, nil }).Invoke(t.Context(), call(""))
			if err != nil || !utf8.ValidString(got.Text) || strings.Contains(got.Text, "not valid UTF-8") != invalid {
				t.Errorf("%q gave %q, %v", out, got.Text, err)
			}
		}
	}
}

const maxResultBytes = 32 << 20
