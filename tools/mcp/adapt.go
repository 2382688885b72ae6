package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"regexp"
	"slices"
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
		Changes:       hints == nil || !hints.ReadOnlyHint,
		NeedsApproval: c.server.NeedsApproval,
		Idempotent:    c.server.TrustHints && hints != nil && (hints.ReadOnlyHint || hints.IdempotentHint),
		Run: func(ctx context.Context, call tools.Call) (tools.Result, error) {
			reply, err := c.call(ctx, remote.Name, call.Arguments)
			if err != nil {
				return tools.Result{}, err
			}
			result, err := resultOf(reply)
			return result, c.redactor.Error(err)
		},
	}
	return tool, tool.Check()
}

func resultOf(reply *sdk.CallToolResult) (tools.Result, error) {
	var parts content
	for _, part := range reply.Content {
		parts.add(part)
	}
	if value := reply.StructuredContent; value != nil && !repeats(reply, parts.texts) {
		text, err := json.Marshal(value)
		if err != nil {
			return tools.Result{}, err
		}
		parts.texts = append(parts.texts, string(text))
		if rounded(value) {
			parts.texts = append(parts.texts, "[numbers of 16 digits or more in this JSON may have been rounded]")
		}
	}
	text := strings.Join(parts.texts, "\n")
	if reply.IsError {
		return tools.Result{}, errors.New(cmp.Or(text, "the tool failed and gave no reason"))
	}
	return tools.Result{Text: text, Images: parts.images, Files: parts.files}, nil
}

// repeats reports whether the structured content only says again what the rest of
// reply does. Servers often wrap that in an object of one field.
func repeats(reply *sdk.CallToolResult, texts []string) bool {
	values := []any{reply.StructuredContent}
	if object, ok := reply.StructuredContent.(map[string]any); ok && len(object) == 1 {
		values = slices.AppendSeq(values, maps.Values(object))
	}
	same := func(text string) bool {
		var parsed any
		isJSON := json.Unmarshal([]byte(text), &parsed) == nil
		return slices.ContainsFunc(values, func(v any) bool { return v == text || isJSON && reflect.DeepEqual(v, parsed) })
	}
	if slices.ContainsFunc(texts, same) {
		return true
	}
	whole, err := json.Marshal(reply.Content)
	return err == nil && len(reply.Content) > 0 && same(string(whole))
}

// rounded reports whether value may have lost digits: the SDK reads every number
// as a float64, and does not keep the JSON.
func rounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, rounded)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), rounded)
	}
	return false
}

// content is a reply sorted into what a model can be given.
type content struct {
	texts  []string
	images []llm.Image
	files  []llm.File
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
	case found == llm.PDF:
		c.files = append(c.files, llm.File{MediaType: found, Data: data})
	case strings.HasPrefix(found, "text/") && strings.HasSuffix(found, "utf-8"):
		c.texts = append(c.texts, string(data))
	default:
		c.texts = append(c.texts, fmt.Sprintf("[%d bytes of %s were left out]", len(data), cmp.Or(label, found)))
	}
}
