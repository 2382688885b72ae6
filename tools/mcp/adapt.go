package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools"
)

var illegal = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// names are the tool names in use.
type names map[string]bool

// claim returns a name that providers accept and no other tool has. One that is
// too long or taken ends in a hash of the original.
func (n names) claim(server, tool string) string {
	const maxName, hashBytes = 64, 4
	name := server + "_" + illegal.ReplaceAllString(tool, "_")
	for len(name) > maxName || n[name] {
		hash := sha256.Sum256([]byte(name + "\x00" + tool))
		name = fmt.Sprintf("%.*s_%x", maxName-1-2*hashBytes, name, hash[:hashBytes])
	}
	n[name] = true
	return name
}

func (c *client) adapt(remote *sdk.Tool, name string) (tools.Tool, error) {
	// Servers leave out what providers insist on.
	schema := map[string]any{"type": "object", "properties": map[string]any{}}
	if given, ok := remote.InputSchema.(map[string]any); ok {
		maps.Copy(schema, given)
	}
	delete(schema, "$schema")
	schemaJSON, err := json.Marshal(schema)
	if err != nil {
		return tools.Tool{}, err
	}

	hints := remote.Annotations
	tool := tools.Tool{
		Name:          name,
		Description:   cmp.Or(remote.Description, remote.Title),
		Schema:        schemaJSON,
		Timeout:       c.server.Timeout,
		NeedsApproval: c.server.NeedsApproval,
		Idempotent:    c.server.TrustHints && hints != nil && (hints.ReadOnlyHint || hints.IdempotentHint),
		Run: func(ctx context.Context, call tools.Call) (tools.Result, error) {
			reply, err := c.call(ctx, remote.Name, call.Arguments)
			if err != nil {
				return tools.Result{}, err
			}
			return resultOf(reply)
		},
	}
	return tool, tool.Check()
}

func resultOf(reply *sdk.CallToolResult) (tools.Result, error) {
	var parts content
	for _, part := range reply.Content {
		parts.add(part)
	}
	// A server should repeat its structured result as text, and then once is enough.
	if len(parts.texts) == 0 && reply.StructuredContent != nil {
		text, err := json.Marshal(reply.StructuredContent)
		if err != nil {
			return tools.Result{}, err
		}
		parts.texts = []string{string(text)}
	}
	text := strings.Join(parts.texts, "\n")
	if reply.IsError {
		return tools.Result{}, errors.New(cmp.Or(text, "the tool failed and gave no reason"))
	}
	return tools.Result{Text: text, Images: parts.images}, nil
}

// content is a reply sorted into what a model can be given.
type content struct {
	texts  []string
	images []llm.Image
}

func (c *content) add(part sdk.Content) {
	switch part := part.(type) {
	case *sdk.TextContent:
		c.texts = append(c.texts, part.Text)
	case *sdk.ImageContent:
		c.addData(part.MIMEType, part.Data)
	case *sdk.AudioContent:
		c.addData(part.MIMEType, part.Data)
	case *sdk.ResourceLink:
		c.texts = append(c.texts, strings.TrimSpace(fmt.Sprintf("[resource %s: %s] %s", part.URI, part.Name, part.Description)))
	case *sdk.EmbeddedResource:
		if r := part.Resource; r != nil {
			c.texts = append(c.texts, strings.TrimSuffix(fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text), "\n"))
			if len(r.Blob) > 0 {
				c.addData(r.MIMEType, r.Blob)
			}
		}
	default:
		c.texts = append(c.texts, "[content of another kind was left out]")
	}
}

// addData goes by the bytes and not by the label: a provider would reject a
// mislabelled image in this request and in every later one.
func (c *content) addData(label string, data []byte) {
	switch found := http.DetectContentType(data); {
	case found == "image/png", found == "image/jpeg", found == "image/gif", found == "image/webp":
		c.images = append(c.images, llm.Image{MediaType: found, Data: data})
	case strings.HasPrefix(found, "text/") && strings.HasSuffix(found, "utf-8"):
		c.texts = append(c.texts, string(data))
	default:
		c.texts = append(c.texts, fmt.Sprintf("[%d bytes of %s were left out]", len(data), cmp.Or(label, found)))
	}
}
