package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

var soak = flag.Duration("soak", 0, "keep the service under load for this long")

var (
	ticket   = regexp.MustCompile(`ticket-\d+`)
	pageRead = regexp.MustCompile(`"page":(\d+)`)
)

// reader reads five pages and then names its task's ticket. One reply in fifteen breaks off.
func reader() llm.Model {
	var calls atomic.Int64
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		text := llmtest.Text(req)
		pages := pageRead.FindAllStringSubmatch(text, -1)
		switch {
		case calls.Add(1)%15 == 0:
			return llmtest.Reply{Text: "Half a", Err: &llm.Error{Kind: llm.ErrUnavailable}}
		case req.TextOnly || strings.Contains(text, "Your role: supervisor") || pages != nil && pages[len(pages)-1][1] == "5":
			return llmtest.Say("About " + ticket.FindString(text))
		case pages == nil:
			return llmtest.Call("read", `{"page":1}`)
		}
		return llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, pages[len(pages)-1][1][0]-'0'+1))
	})
	model.Forget, model.Spec.Window = true, 4096
	return model
}

func flakyTeam(t *testing.T) *team.AgentTeam {
	t.Helper()
	provider := llmtest.NewServer(reader(), llmtest.ServerConfig{MaxConcurrent: 12, FailEvery: 10, RetryAfter: time.Millisecond})
	t.Cleanup(provider.Close)
	model, err := openai.NewWith(openai.Config{Model: "gpt-4o-mini", BaseURL: provider.URL, Window: 4096})
	if err != nil {
		t.Fatal(err)
	}
	var reads atomic.Int64
	read := []tools.Tool{tools.New("read", "Read a page.", func(context.Context, map[string]int) (string, error) {
		switch n := reads.Add(1); n % 20 {
		case 0:
			panic("torn page")
		case 1:
			return "", errors.New("page missing")
		default:
			return strings.Repeat(fmt.Sprintf("Order ord_%d was shipped on time. ", n), 70), nil
		}
	})}
	built, err := team.New(team.Config{
		Model: model, Client: llm.NewClient(llm.ClientConfig{Backoff: time.Millisecond}),
		Members: []team.Member{{Role: "a", Tools: read}, {Role: "b", Tools: read}, {Role: "c", Tools: read}}, Supervisor: &team.Member{},
	})
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// ask posts a task and reads its events. It hangs up after so many, unless that is negative.
func ask(ctx context.Context, server *httptest.Server, task string, patience int) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/runs", strings.NewReader(task))
	if err != nil {
		return err
	}
	resp, err := server.Client().Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var last team.Event
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			if err := json.Unmarshal([]byte(data), &last); err != nil || patience == 0 {
				return err
			}
			patience--
		}
	}
	if last.Run == nil || last.Run.Status != memory.Done || last.Run.Output != "About "+task {
		return fmt.Errorf("%s ended with %+v", task, last.Run)
	}
	return nil
}

func liveHeap() uint64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestTheServiceLosesNoResultAndLeaksNothingUnderFaults(t *testing.T) {
	t.Cleanup(func() { goleak.VerifyNone(t) })
	server := httptest.NewServer(routes(flakyTeam(t)))
	t.Cleanup(server.Close)

	const clients, runsPerRound = 16, 32
	random := rand.New(rand.NewPCG(1, 2))
	var first, peak uint64
	runs := 0
	for start := time.Now(); runs < 2*runsPerRound || time.Since(start) < *soak; {
		var round errgroup.Group
		round.SetLimit(clients)
		for range runsPerRound {
			runs++
			task, patience := fmt.Sprint("ticket-", runs), -1
			if random.IntN(5) == 0 {
				patience = random.IntN(60)
			}
			round.Go(func() error { return ask(t.Context(), server, task, patience) })
		}
		if err := round.Wait(); err != nil {
			t.Fatal(err)
		}
		if peak = max(peak, liveHeap()); first == 0 {
			first = peak
		}
	}
	t.Logf("%d runs; live heap %.1f MB after the first round, %.1f MB at most", runs, float64(first)/1e6, float64(peak)/1e6)
	if peak > first+8<<20 {
		t.Error("the heap grew")
	}
}
