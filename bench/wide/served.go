package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

const (
	anyPort    = "127.0.0.1:0"
	serverName = "team" // as teamrun calls the team of teamFile
	token      = "benchmark"
)

var announcement = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// An announcer takes a server's address from what that prints.
type announcer chan string

func (a announcer) Write(line []byte) (int, error) {
	if url := announcement.Find(line); url != nil && len(a) == 0 {
		a <- string(url)
	}
	return len(line), nil
}

// serve has a team served for as long as use takes.
func (t *trial) serve(ctx context.Context, file string, s script, use func(url string) error) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	url, ended := make(announcer, 1), make(chan error)
	go func() { ended <- t.execute(serving, job{Team: file, Serve: true}, s, io.Discard, url) }()
	select {
	case at := <-url:
		err := use(at)
		stop()
		return errors.Join(err, <-ended)
	case err := <-ended:
		return errors.Join(errors.New("the server never listened"), err)
	}
}

type withToken struct{}

func (withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(r)
}

var web = &http.Client{Transport: withToken{}}

// An asker gives a served team a task, follows its progress, and returns its answer.
type asker func(ctx context.Context, url, task string) (string, error)

func (ask asker) expect(ctx context.Context, url, task, want string) error {
	answer, err := ask(ctx, url, task)
	if err == nil && !strings.Contains(answer, want) {
		return fmt.Errorf("the answer lacks %q: %.200q", want, answer)
	}
	return err
}

// crowd has many clients ask at once, each a team of three agents.
func crowd(ask asker) func(context.Context, *trial) error {
	const three = usual + "supervisor: {instructions: Sum it up.}\nmembers: [{role: finder}, {role: checker}]"
	return func(ctx context.Context, t *trial) error {
		echo := func(prompt []message) (reply, error) {
			n := highestAfter(ticket, prompt)
			return reply{text: answerTo(n) + " " + t.source.passage(n, 2*messageWords)}, nil
		}
		return t.serve(ctx, three, echo, func(url string) error {
			clients, ctx := errgroup.WithContext(ctx)
			for i, task := range t.messages(1, t.size) {
				clients.Go(func() error { return ask.expect(ctx, url, task, answerTo(i+1)) })
			}
			return clients.Wait()
		})
	}
}

func watchItems(ctx context.Context, t *trial) error {
	return t.serve(ctx, fanOut(t.size), t.tallying(), func(url string) error {
		return asker(askOverHTTP).expect(ctx, url, task, fmt.Sprint(tally, t.size, " "))
	})
}

func serveEarlierTurns(ctx context.Context, t *trial) error { return t.serveTurns(ctx, 1, t.size) }

func serveLateTurns(ctx context.Context, t *trial) error {
	const turns = 20
	return t.serveTurns(ctx, t.size+1, t.size+turns)
}

func (t *trial) serveTurns(ctx context.Context, first, last int) error {
	return t.serve(ctx, desk, t.answering(), func(url string) error {
		for i, task := range t.messages(first, last) {
			if err := asker(askInSession).expect(ctx, url, task, answerTo(first+i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func askOverHTTP(ctx context.Context, url, task string) (string, error) {
	return postAndWatch(ctx, url, "/runs", task)
}

func askInSession(ctx context.Context, url, task string) (string, error) {
	return postAndWatch(ctx, url, "/sessions/chat/turns", task)
}

// postAndWatch fails unless it is sent every event, in order.
func postAndWatch(ctx context.Context, url, route, task string) (string, error) {
	var started struct {
		RunID string `json:"run_id"`
		After int
	}
	body, err := send(ctx, http.MethodPost, url+route, encode(object{"task": task}))
	if err != nil {
		return "", err
	}
	if err := errors.Join(json.NewDecoder(body).Decode(&started), body.Close()); err != nil {
		return "", err
	}
	body, err = send(ctx, http.MethodGet, fmt.Sprintf("%s/runs/%s/events?after=%d", url, started.RunID, started.After), "")
	if err != nil {
		return "", err
	}
	defer body.Close()
	lines := bufio.NewReader(body)
	for seen := started.After; ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return "", fmt.Errorf("after event %d: %w", seen, err)
		}
		data, isEvent := strings.CutPrefix(line, "data: ")
		if !isEvent {
			continue
		}
		seen++
		var event runs.Event
		if err := json.Unmarshal([]byte(data), &event); err != nil || event.Number != seen {
			return "", errors.Join(fmt.Errorf("event %d is %.200q", seen, data), err)
		}
		if event.Kind == team.RunFinished {
			return event.Output + event.Error, nil
		}
	}
}

func send(ctx context.Context, method, url, body string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := web.Do(req)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return nil, errors.Join(fmt.Errorf("%s %s: %s", method, url, response.Status), response.Body.Close())
	}
	return response.Body, nil
}

func askOverMCP(ctx context.Context, url, task string) (string, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: web}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	params := &mcp.CallToolParams{Name: "ask_" + serverName, Arguments: object{"task": task}}
	params.SetProgressToken("progress")
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return "", err
	}
	content, err := json.Marshal(result.Content)
	return string(content), err
}

func askOverA2A(ctx context.Context, url, task string) (answer string, _ error) {
	card, err := agentcard.NewResolver(web).Resolve(ctx, url+"/.well-known/agent-card.json")
	if err != nil {
		return "", err
	}
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(web))
	if err != nil {
		return "", err
	}
	for event, err := range client.SendStreamingMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(task))}) {
		if err != nil {
			return "", err
		}
		if update, ok := event.(*a2a.TaskArtifactUpdateEvent); ok {
			answer = update.Artifact.Parts[0].Text()
		}
	}
	return answer, nil
}
