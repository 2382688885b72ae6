package llmtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strconv"

	"github.com/agentteam/agentteam/llm"
)

// An object is JSON on its way out.
type object map[string]any

// with returns o and more together.
func (o object) with(more object) object {
	both := maps.Clone(o)
	maps.Copy(both, more)
	return both
}

// A wire writes one HTTP response: a JSON body, or server-sent events.
// It ignores write errors, which mean that the client has left.
type wire struct {
	w     http.ResponseWriter
	begun bool // events have been sent, so the status is 200
}

func (w *wire) send(status int, body object) {
	w.w.Header().Set("Content-Type", "application/json")
	w.w.WriteHeader(status)
	_ = json.NewEncoder(w.w).Encode(body)
}

func (w *wire) refuse(status int, err *llm.Error, body object) {
	if err.RetryAfter > 0 {
		w.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(err.RetryAfter.Seconds()))))
		w.w.Header().Set("Retry-After-Ms", strconv.FormatInt(err.RetryAfter.Milliseconds(), 10))
	}
	w.send(status, body)
}

// event sends data under the name of its type, if it has one.
func (w *wire) event(data object) {
	text, _ := json.Marshal(data)
	if name, ok := data["type"].(string); ok {
		w.frame(fmt.Sprintf("event: %s\ndata: %s", name, text))
		return
	}
	w.frame("data: " + string(text))
}

func (w *wire) frame(text string) {
	w.begun = true
	w.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.w.Write([]byte(text + "\n\n"))
	_ = http.NewResponseController(w.w).Flush()
}

// halves splits text between two characters, for a client to put together.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// An errorForm is how an API reports one kind of error.
type errorForm struct {
	status     int
	kind, code string
}

// stopReason picks an API's word for why resp ended.
func stopReason(resp *llm.Response, end, calls, length, refusal string) string {
	switch {
	case resp.Stop == llm.StopLength:
		return length
	case resp.Stop == llm.StopRefusal:
		return refusal
	case resp.Stop == llm.StopPaused:
		return "pause_turn"
	case resp.Stop != llm.StopEnd && resp.Stop != "":
		return string(resp.Stop)
	case len(resp.Message.Calls) > 0:
		return calls
	}
	return end
}
