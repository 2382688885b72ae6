package wire_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

func TestATextOnlyModelGetsNotesForImages(t *testing.T) {
	chart := &llm.Message{Role: llm.Tool, CallID: "a", Text: "A chart.", Images: []llm.Image{{MediaType: "image/png", Data: []byte("png")}}}
	req := wiretest.Ask(wiretest.User("Go."), wiretest.Calling("a"), chart)
	fine := wiretest.Answer{Body: `{"choices":[{"message":{"content":"Fine."},"finish_reason":"stop"}]}`}
	for _, refusal := range []wiretest.Answer{
		{Status: 500, Body: `{"error":{"message":"image input is not supported - hint: you may need to provide the mmproj"}}`},
		{Status: 404, Body: `{"error":{"message":"No endpoints found that support image input"}}`},
		wiretest.Refusal("Invalid content type. image_url is only supported by certain models."),
	} {
		m, script := scripted(t, "chat", refusal, fine, fine)
		generate(t, m, req)
		generate(t, m, req)
		sent := script.Last().Raw
		if len(script.Sent()) != 3 || strings.Contains(sent, "image_url") || !strings.Contains(sent, `A chart.\n[an image was left out`) || len(chart.Images) != 1 {
			t.Errorf("after %s, request %d was %s", refusal.Body, len(script.Sent()), sent)
		}
	}

	m, script := scripted(t, "chat", wiretest.Refusal("You uploaded an unsupported image."), fine)
	generate(t, m, req)
	if generate(t, m, showing(blank(t, 8, 8))); !strings.Contains(script.Last().Raw, "image_url") {
		t.Error("one bad image was taken for a model that reads only text")
	}
}
