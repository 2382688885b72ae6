package builtin

import (
	"context"

	"github.com/agentteam/agentteam/tools"
)

// AskUser returns ask_user, with which a model puts a question to its user. The run
// pauses until that is answered, as [tools.Ask] describes.
func AskUser() tools.Tool {
	type request struct {
		Question string `json:"question" jsonschema:"one question, which makes sense to someone who has not seen your work"`
	}
	const description = "Ask the user a question and wait for the answer. Use it only for what you need and cannot find out yourself."
	tool := tools.New(askName, description, func(ctx context.Context, r request) (string, error) {
		return tools.Ask(ctx, r.Question)
	})
	tool.Idempotent = true
	tool.Critical = true // the answers are the user's words
	tool.Converses = true
	return tool
}
