package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ClientConfig configures a [Client]. A value of zero or less means the default.
type ClientConfig struct {
	// MaxAttempts bounds the attempts of one call. The default, 12, outlasts a
	// minute of failures. An endpoint that has never answered gets at most 4, so
	// that a wrong address shows within seconds.
	MaxAttempts int
	// Backoff is the longest wait before a first retry, 250 ms by default. It
	// doubles with each further one, up to half of MaxWait.
	Backoff time.Duration
	// MaxWait caps each wait, whatever the provider asks for. The default is a minute.
	MaxWait time.Duration

	// Limits for each [Info.Endpoint]; by default there are none. Calls are
	// spaced evenly over the minute.
	Concurrency       int
	RequestsPerMinute int
	TokensPerMinute   int
}

const (
	defaultAttempts    = 12
	unansweredAttempts = 4
	defaultBackoff     = 250 * time.Millisecond
	defaultMaxWait     = time.Minute
)

// A Client calls models. It is the one layer that retries and that limits rates,
// and it remembers what servers reveal of their models' limits. Everything that
// calls an endpoint should share one Client; it is safe for concurrent use.
//
// When an endpoint answers 429, all its callers pause, and the Client then sends
// no more calls at once than the endpoint was seen to take, until trying more
// succeeds.
//
// When conversations begin at once with the same long prefix, the others wait
// until the first reply has begun, so that they read the prefix from the provider's cache.
type Client struct {
	cfg    ClientConfig
	warmer warmer

	mu       sync.Mutex
	limiters map[string]*limiter // by endpoint
	learned  map[modelID]limits
}

// NewClient returns a Client.
func NewClient(cfg ClientConfig) *Client {
	cfg.MaxAttempts = cmp.Or(max(cfg.MaxAttempts, 0), defaultAttempts)
	cfg.Backoff = cmp.Or(max(cfg.Backoff, 0), defaultBackoff)
	cfg.MaxWait = cmp.Or(max(cfg.MaxWait, 0), defaultMaxWait)
	return &Client{
		cfg:      cfg,
		limiters: map[string]*limiter{},
		learned:  map[modelID]limits{},
	}
}

// CallOptions are the optional parts of a call. Its functions run on the calling goroutine.
type CallOptions struct {
	// Tokens is the prompt's size, for [ClientConfig.TokensPerMinute].
	Tokens int
	// OnText is given the reply's text as it arrives.
	OnText func(string)
	// OnRetry is told that an attempt failed, which voids the text given so far,
	// and that the next follows after at least wait.
	OnRetry func(err error, wait time.Duration)
	// Prepare is called before each attempt. It returns the request to send, which
	// may have a lower output cap, or an error that ends the call.
	Prepare func() (*Request, error)
	// OnLoss is told of each attempt that failed and may yet be billed, with what the
	// provider reported of it, if anything. One that the provider turned away is not.
	OnLoss func(reported Usage)
}

// Generate calls model until it answers. It retries [ErrRateLimit] and
// [ErrUnavailable], and nothing else. An overflow lowers what [Client.Info]
// says, and is returned for the caller to refit the request.
func (c *Client) Generate(ctx context.Context, model Model, req *Request, opts CallOptions) (*Response, error) {
	var resp *Response
	limiter := c.limiterOf(model)
	send := func(req *Request, onText func(string)) error {
		return limiter.call(ctx, opts.Tokens, func() (usage Usage, err error) {
			resp, err = attempt(ctx, model, req, onText, opts.OnLoss)
			if err != nil {
				return Usage{}, err
			}
			return resp.Usage, nil
		})
	}
	prefixes := prefixesOf(model.Info(), req)
	err := c.retry(ctx, limiter, opts.OnRetry, func() (err error) {
		if opts.Prepare != nil {
			req, err = opts.Prepare()
		}
		if err != nil {
			return err
		}
		return c.warmer.generate(ctx, prefixes, req, opts.OnText, send)
	})
	c.learn(model, resp, err)
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// attempt calls model once, and tells onLoss of a failure that may be billed.
func attempt(ctx context.Context, model Model, req *Request, onText func(string), onLoss func(Usage)) (*Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	wrote, watch := false, onText
	if onText != nil {
		watch = func(text string) {
			wrote = true
			onText(text)
		}
	}
	resp, err := model.Generate(ctx, req, watch)
	switch {
	case err == nil && (resp == nil || resp.Message == nil):
		return nil, fmt.Errorf("model %s returned neither a message nor an error", model.Info().Name)
	case err != nil && onLoss != nil && (wrote || ctx.Err() != nil || details(err).billable()):
		onLoss(details(err).Usage)
	}
	return resp, err
}

// billable reports whether the provider may have worked on a request that failed so.
func (e *Error) billable() bool {
	const gatewayTimeout, cloudflareTimeout = 504, 524 // the model behind them may have gone on
	unanswered := e.Status == 0 && !e.Unsent || e.Status == gatewayTimeout || e.Status == cloudflareTimeout
	return e.Usage != Usage{} || unanswered && errors.Is(e.Kind, ErrUnavailable)
}

func (c *Client) limiterOf(model Model) *limiter {
	name := model.Info().Endpoint
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limiters[name] == nil {
		c.limiters[name] = newLimiter(&c.cfg)
	}
	return c.limiters[name]
}

// details returns the [Error] in err, or an empty one.
func details(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{}
}
