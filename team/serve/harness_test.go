package serve_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func atOnce(context.Context, string) error { return nil }

func never(ctx context.Context, _ string) error {
	<-ctx.Done()
	return ctx.Err()
}

// byToken takes a token for the name of a user, who has a scope of that name unless it is "anyone".
func byToken(r *http.Request) (serve.Caller, error) {
	switch user, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case !ok:
		return serve.Caller{}, errors.New("no token")
	case user == "anyone":
		return serve.Caller{}, nil
	default:
		return serve.Caller{Scope: user, Labels: map[string]string{"user": user}}, nil
	}
}

// A client speaks to a server as one user.
type client struct {
	*testing.T
	url, token string
}

// served serves a team below a prefix, as in a program's own server.
func served(t *testing.T, cfg team.Config, managing runs.Config, serving serve.Config) client {
	managing.Team = must(team.New(cfg))
	if managing.Name == "" {
		managing.Name = "shop"
	}
	if serving.Auth == nil {
		serving.Auth = byToken
	}
	manager := must(runs.New(managing))
	server := httptest.NewServer(http.StripPrefix("/team", must(serve.New(manager, serving))))
	t.Cleanup(server.Close)
	t.Cleanup(manager.Close)
	return client{t, server.URL + "/team", "anyone"}
}

func servedShop(t *testing.T, called func(context.Context, string) error) client {
	t.Parallel()
	return served(t, shop.Config(memory.NewInMemory(), called), runs.Config{}, serve.Config{})
}

func (c client) as(user string) client {
	c.token = user
	return c
}

// RoundTrip adds the token, for the clients of other libraries too.
func (c client) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (c client) send(route, body string, header ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	r := must(http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return c.RoundTrip(r)
}

// expect returns the body of an answer that has a status.
func (c client) expect(status int, route, body string, header ...string) string {
	c.Helper()
	response := must(c.send(route, body, header...)) //nolint:bodyclose // must hides it from the linter
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		c.Errorf("%s %.80s: %d, not %d: %s", route, body, response.StatusCode, status, text)
	}
	return text
}

func decode[T any](text string) (value T) {
	err := json.Unmarshal([]byte(text), &value)
	return must(value, err)
}

func (c client) start(task string) string {
	c.Helper()
	return decode[runs.Summary](c.expect(http.StatusAccepted, "POST /runs", fmt.Sprintf(`{"task":%q}`, task))).RunID
}

func (c client) get(id string) runs.Summary {
	c.Helper()
	return decode[runs.Summary](c.expect(http.StatusOK, "GET /runs/"+id, ""))
}

// events yields what one connection brings, as a browser would read it.
func (c client) events(id string, after int) iter.Seq2[runs.Event, error] {
	return func(yield func(runs.Event, error) bool) {
		response, err := c.send("GET /runs/"+id+"/events", "", "Last-Event-ID", strconv.Itoa(after))
		if err != nil {
			yield(runs.Event{}, err)
			return
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			yield(runs.Event{}, errors.New(response.Status))
			return
		}
		fields, lines := map[string]string{}, bufio.NewScanner(response.Body)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			if name, value, _ := strings.Cut(lines.Text(), ": "); lines.Text() != "" {
				fields[name] += value
				continue
			}
			if fields["data"] != "" {
				e := decode[runs.Event](fields["data"])
				if fields["id"] != strconv.Itoa(e.Number) || fields["event"] != string(e.Kind) {
					c.Errorf("the fields of an event disagree: %q", fields)
				}
				if !yield(e, nil) {
					return
				}
			}
			clear(fields)
		}
	}
}

// until returns a run's events up to the first of a kind, or else to the end of the stream.
func (c client) until(id string, kind agent.EventKind) (events []runs.Event) {
	c.Helper()
	for e, err := range c.events(id, 0) {
		if err != nil {
			c.Fatal(err)
		}
		events = append(events, e)
		if e.Kind == kind {
			break
		}
	}
	return events
}

func last[T any](all []T) T { return all[len(all)-1] }
