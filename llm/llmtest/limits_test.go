package llmtest_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestServerEnforcesAnthropicsLimitsOnImages(t *testing.T) {
	block := func(mediaType string, width, padding int) string {
		var data bytes.Buffer
		must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))))
		data.Write(make([]byte, padding))
		return fmt.Sprintf(`{"type":"image","source":{"type":"base64","media_type":%q,"data":%q}},`, mediaType, base64.StdEncoding.EncodeToString(data.Bytes()))
	}
	server := llmtest.NewServer(llmtest.New(llmtest.Say("Seen.")), llmtest.ServerConfig{})
	defer server.Close()
	for want, blocks := range map[string]string{
		"Seen.":        block("image/png", 8000, 0),
		"8000 pixels":  block("image/png", 8001, 0),
		"2000 pixels":  strings.Repeat(block("image/png", 2001, 0), 21),
		"exceeds 5 MB": block("image/png", 1, 4<<20),
		"media type":   block("image/jpeg", 1, 0),
	} {
		body := `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":[` + blocks + `{"type":"text","text":"Look."}]}]}`
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/messages", strings.NewReader(body))
		must(t, err)
		req.Header.Set("Anthropic-Version", "2023-06-01")
		res, err := http.DefaultClient.Do(req)
		must(t, err)
		got, _ := io.ReadAll(res.Body)
		must(t, res.Body.Close())
		if !bytes.Contains(got, []byte(want)) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}
