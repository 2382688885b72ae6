package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

const approvalForm = `{"type": "object", "required": ["approve"], "properties": {
	"approve": {"type": "boolean", "title": "Allow this call"},
	"reason": {"type": "string", "title": "If not, what the agent should know"}}}`

const questionForm = `{"type": "object", "required": ["answer"], "properties": {"answer": {"type": "string", "title": "Your answer"}}}`

// An elicitation is a form that an MCP client puts to its user.
type elicitation struct {
	key    string // the number of a question or else zero, a space, and the approval's key
	params *mcp.ElicitParams
}

// elicitations returns the forms that a paused run needs filled in, if this client can show them.
func (c *toolCall) elicitations(run runs.Summary) (asks []elicitation) {
	client := c.req.Session.InitializeParams()
	if run.Status != memory.Paused || client == nil || client.Capabilities == nil {
		return nil
	}
	if can := client.Capabilities.Elicitation; can == nil || can.Form == nil && can.URL != nil {
		return nil
	}
	for _, response := range c.req.Params.InputResponses {
		if result, ok := response.(*mcp.ElicitResult); !ok || dismissed(result) {
			return nil
		}
	}
	for _, a := range run.Approvals {
		form := approvalForm
		if isQuestion(a) {
			form = questionForm
		}
		if c.caller.mayDecide(a) {
			asks = append(asks, elicitation{fmt.Sprint(a.Number, " ", a.Key), &mcp.ElicitParams{Message: describe(a), RequestedSchema: json.RawMessage(form)}})
		}
	}
	return asks
}

func dismissed(result *mcp.ElicitResult) bool {
	return result.Action != "decline" && (result.Action != "accept" || len(result.Content) == 0)
}

// inputRequired has the client make its call again, with the forms filled in.
func inputRequired(runID string, asks []elicitation) *mcp.CallToolResult {
	requests := mcp.InputRequestMap{}
	for _, ask := range asks {
		requests[ask.key] = ask.params
	}
	return &mcp.CallToolResult{InputRequests: requests, RequestState: runID}
}

func (c *toolCall) takeResponses(ctx context.Context, runID string) error {
	if err := c.join(ctx, runID); err != nil {
		return err
	}
	for key, response := range c.req.Params.InputResponses {
		if result, ok := response.(*mcp.ElicitResult); ok && !dismissed(result) {
			if err := c.take(ctx, runID, key, result); err != nil {
				return err
			}
		}
	}
	return nil
}

// elicit asks a client of an older protocol. If it cannot or will not say, the run stays paused.
func (c *toolCall) elicit(ctx context.Context, runID string, ask elicitation) (answered bool, err error) {
	result, err := c.req.Session.Elicit(ctx, ask.params)
	if err != nil || dismissed(result) {
		return false, ctx.Err()
	}
	return true, c.take(ctx, runID, ask.key, result)
}

func (c *toolCall) take(ctx context.Context, runID, formKey string, result *mcp.ElicitResult) (err error) {
	digits, key, _ := strings.Cut(formKey, " ")
	number, _ := strconv.Atoi(digits) // a form that was never sent has no key that waits
	content := result.Content
	if result.Action != "accept" {
		content = nil
	}
	if number > 0 {
		text, _ := content["answer"].(string)
		err = c.answer(ctx, c.caller, runID, answer{Key: key, Number: number, Answer: text, Decline: strings.TrimSpace(text) == ""})
	} else {
		approve, _ := content["approve"].(bool)
		reason, _ := content["reason"].(string)
		err = c.decide(ctx, c.caller, runID, decision{Key: key, Approve: &approve, Reason: reason})
	}
	if errors.Is(err, agent.ErrNotWaiting) { // someone else was quicker, and the run says how it went
		return nil
	}
	return err
}
