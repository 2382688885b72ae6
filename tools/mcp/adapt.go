package mcp

import (
	"cmp"
	"context"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/toolschema"
	"github.com/agentteam/agentteam/tools"
)

func (c *client) adapt(remote listed, name string) tools.Tool {
	hints := remote.Annotations
	return tools.Tool{
		Name:          name,
		Description:   cmp.Or(remote.Description, remote.Title),
		Schema:        toolschema.Portable(remote.schema),
		Source:        &c.catalog.source,
		Timeout:       c.server.Timeout,
		Changes:       hints == nil || !hints.ReadOnlyHint,
		NeedsApproval: c.server.NeedsApproval,
		Idempotent:    c.server.TrustHints && hints != nil && (hints.ReadOnlyHint || hints.IdempotentHint),
		Run: func(ctx context.Context, call tools.Call) (tools.Result, error) {
			reply, err := c.call(ctx, remote.Name, call.Arguments)
			if err != nil {
				return tools.Result{}, err
			}
			result, err := resultOf(reply)
			redact.FromContext(ctx).LearnFrom(c.keys, result.Text)
			return result, c.redactor.Error(err)
		},
	}
}
