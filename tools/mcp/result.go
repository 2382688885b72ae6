package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools"
)

func resultOf(reply *sdk.CallToolResult) (tools.Result, error) {
	var parts content
	for _, part := range reply.Content {
		parts.add(part)
	}
	var structured bytes.Buffer
	if json.Compact(&structured, []byte(exact(reply.Meta))) == nil && !repeats(structured.String(), reply.Content, parts.texts) {
		parts.texts = append(parts.texts, structured.String())
	}
	text := strings.Join(parts.texts, "\n")
	if reply.IsError {
		return tools.Result{}, errors.New(cmp.Or(text, "the tool failed and gave no reason"))
	}
	return tools.Result{Text: text, Images: parts.images, Files: parts.files}, nil
}

// repeats reports whether structured content only says again what the rest of a
// reply does. Servers often wrap that in an object of one field.
func repeats(structured string, parts []sdk.Content, texts []string) bool {
	value, _ := decode(structured)
	values := []any{value}
	if object, ok := value.(map[string]any); ok && len(object) == 1 {
		values = slices.AppendSeq(values, maps.Values(object))
	}
	same := func(text string) bool {
		parsed, isJSON := decode(text)
		return slices.ContainsFunc(values, func(v any) bool { return v == text || isJSON && reflect.DeepEqual(v, parsed) })
	}
	if value == nil || slices.ContainsFunc(texts, same) {
		return true
	}
	whole, err := json.Marshal(parts)
	return err == nil && len(parts) > 0 && same(string(whole))
}

// decode keeps the digits of numbers, so that one which was rounded is not the same.
func decode(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
	return value, ok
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
