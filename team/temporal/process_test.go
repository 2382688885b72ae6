package temporal_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"go.temporal.io/sdk/worker"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/scenario"
	"github.com/agentteam/agentteam/tools"
)

// A crew is a team whose members call a tool at every step but the last.
type crew struct {
	Site           site
	Members, Steps int
	Policy         string
	Limits         policy.Limits

	Worker int    // the number of this process
	Slots  int    // its activities at once
	Umpire string // the URL that is told what it does, and that supplies the answers
}

func (c crew) config() team.Config {
	cfg := team.Config{
		Members: members(c.Members, team.Member{Tools: []tools.Tool{scenario.Echo()}}),
		Limits:  c.Limits, Context: policy.Config{Policy: c.Policy},
		Hooks: []agent.Hooks{{
			Tool: func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
				c.tell(ctx, "tool", call.Key)
				return next(ctx, call)
			},
			Agent: func(ctx context.Context, log memory.LogID, next agent.WorkFunc) error {
				_, err := next(ctx)
				c.tell(ctx, "left", log.Agent)
				return err
			},
		}},
	}
	return scenario.Scripted(cfg, func(ctx context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Step < c.Steps {
			return scenario.CallEcho(call)
		}
		return llmtest.Say("<" + call.Log.Agent + ">" + c.tell(ctx, "answer", call.Log.Agent))
	})
}

func (c crew) tell(ctx context.Context, what, about string) (answer string) {
	if c.Umpire == "" {
		return ""
	}
	query := url.Values{"about": {about}, "worker": {strconv.Itoa(c.Worker)}}
	req, _ := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet, c.Umpire+"/"+what+"?"+query.Encode(), nil)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

const crewVariable = "AGENTTEAM_TEST_CREW"

// launch starts a worker process, and returns once it polls.
func (c crew) launch(t testing.TB, number int) *os.Process {
	c.Worker = number
	spec, err := json.Marshal(c)
	must(t, err)
	cmd := exec.Command(os.Args[0], "-test.run=^TestIntegrationCrewProcess$")
	cmd.Env, cmd.Stderr = append(os.Environ(), crewVariable+"="+string(spec), "GORACE=halt_on_error=1"), os.Stderr
	_, err = cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // the test may have done so
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 1 {
			t.Errorf("worker %d ended with %v", number, cmd.ProcessState)
		}
	})
	lines := bufio.NewReader(out)
	if line, _ := lines.ReadString('\n'); line != "polling\n" {
		rest, _ := io.ReadAll(lines)
		t.Fatalf("worker %d did not start: %s%s", number, line, rest)
	}
	return cmd.Process
}

// TestIntegrationCrewProcess checks the processes that other tests launch. In one
// of those, it is the worker, and lasts as long as its parent.
func TestIntegrationCrewProcess(t *testing.T) {
	var c crew
	if spec := os.Getenv(crewVariable); spec != "" {
		must(t, json.Unmarshal([]byte(spec), &c))
		c.Site.node(t, c.config()).work(t, worker.Options{MaxConcurrentActivityExecutionSize: c.Slots})
		fmt.Println("polling")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	c = crew{Site: newSite(t), Members: 1, Steps: 3}
	c.launch(t, 1)
	result, err := c.Site.node(t, c.config()).Run(t.Context(), "Go.")
	if err != nil || result.Output != "<m-1>" || result.Agents[0].Totals.Steps != c.Steps {
		t.Errorf("got %+v and %v", result, err)
	}
}
