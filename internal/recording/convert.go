package recording

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

func messageOf(m *llm.Message, withData bool) *Message {
	written := &Message{Role: m.Role, CallID: m.CallID, IsError: m.IsError, Text: Text(m.Text)}
	for _, call := range m.Calls {
		written.Calls = append(written.Calls, Call{call.ID, call.Name, Text(call.Arguments)})
	}
	attach := func(a Attachment, data []byte) {
		a.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
		if withData {
			a.Base64 = base64.StdEncoding.EncodeToString(data)
		}
		written.Attachments = append(written.Attachments, a)
	}
	for _, image := range m.Images {
		attach(Attachment{MediaType: image.MediaType}, image.Data)
	}
	for _, file := range m.Files {
		attach(Attachment{File: true, Name: Text(file.Name), MediaType: file.MediaType}, file.Data)
	}
	return written
}

// String returns all that tells the message from another.
func (m *Message) String() string {
	var b strings.Builder
	b.WriteString(string(m.Role))
	if m.CallID != "" {
		b.WriteString(" " + m.CallID)
	}
	if m.IsError {
		b.WriteString(" (an error)")
	}
	b.WriteString(": " + string(m.Text))
	for _, call := range m.Calls {
		fmt.Fprintf(&b, "\n[call %s] %s %s", call.ID, call.Name, call.Arguments)
	}
	for _, a := range m.Attachments {
		fmt.Fprintf(&b, "\n[attachment %s %s, sha256 %s]", a.Name, a.MediaType, a.SHA256)
	}
	return b.String()
}

func (m *Message) result() (*tape.Result, error) {
	result := &tape.Result{Text: string(m.Text), Failed: m.IsError}
	for _, a := range m.Attachments {
		data, err := base64.StdEncoding.DecodeString(a.Base64)
		switch {
		case err != nil:
			return nil, err
		case a.File:
			result.Files = append(result.Files, llm.File{Name: string(a.Name), MediaType: a.MediaType, Data: data})
		default:
			result.Images = append(result.Images, llm.Image{MediaType: a.MediaType, Data: data})
		}
	}
	return result, nil
}

func replyOf(resp *llm.Response) *Reply {
	r := &Reply{
		Message: *messageOf(resp.Message, false), Stop: resp.Stop, Hosted: resp.Hosted, Warning: Text(resp.Warning),
		Usage: inline[llm.Usage]{resp.Usage}, Tier: resp.Bill.Tier, Fees: resp.Bill.Fees, Charged: resp.Bill.Charged,
	}
	for _, c := range resp.Message.Citations {
		r.Citations = append(r.Citations, Citation{Text(c.URL), Text(c.Title), Text(c.Quote), Text(c.Text)})
	}
	if state := resp.Message.State; state != nil {
		r.StateTokens = new(state.Tokens)
	}
	return r
}

func (r *Reply) response() *llm.Response {
	m := &llm.Message{Role: r.Role, Text: string(r.Text)}
	for _, call := range r.Calls {
		m.Calls = append(m.Calls, llm.ToolCall{ID: call.ID, Name: call.Name, Arguments: string(call.Arguments)})
	}
	for _, c := range r.Citations {
		m.Citations = append(m.Citations, llm.Citation{URL: string(c.URL), Title: string(c.Title), Quote: string(c.Quote), Text: string(c.Text)})
	}
	if r.StateTokens != nil {
		m.State = &llm.State{Origin: "playback", Data: json.RawMessage("null"), Tokens: *r.StateTokens}
	}
	return &llm.Response{
		Message: m, Usage: r.Usage.value, Stop: r.Stop, Hosted: r.Hosted, Warning: string(r.Warning),
		Bill: llm.Bill{Tier: r.Tier, Fees: r.Fees, Charged: r.Charged},
	}
}

// cancelled is the kind of an attempt that ended because its context did.
const cancelled = "cancelled"

var errorKinds = map[string]error{
	"overflow": llm.ErrOverflow, "rate_limit": llm.ErrRateLimit, "unavailable": llm.ErrUnavailable,
	"quota": llm.ErrQuota, "auth": llm.ErrAuth, "rejected": llm.ErrRejected,
}

func (a *Attempt) setError(err error) {
	a.Error = Text(err.Error())
	e, fromProvider := errors.AsType[*llm.Error](err)
	if !fromProvider {
		return
	}
	for name, kind := range errorKinds {
		if errors.Is(e.Kind, kind) {
			a.Kind = name
		}
	}
	a.Status, a.Code = e.Status, e.Code
	a.Window, a.MaxInput, a.MaxOutput, a.Prompt = e.Window, e.MaxInput, e.MaxOutput, e.Prompt
}

func (a *Attempt) error() error {
	err := playedError{text: string(a.Error)}
	if kind := errorKinds[a.Kind]; kind != nil {
		err.cause = &llm.Error{
			Kind: kind, Status: a.Status, Code: a.Code, Message: err.text,
			Window: a.Window, MaxInput: a.MaxInput, MaxOutput: a.MaxOutput, Prompt: a.Prompt,
		}
	}
	return err
}

// A playedError reads as the recorded one did, with whatever had wrapped it.
type playedError struct {
	text  string
	cause error
}

func (e playedError) Error() string { return e.text }
func (e playedError) Unwrap() error { return e.cause }

func toolsOf(specs []*llm.ToolSpec) []Tool {
	tools := make([]Tool, len(specs))
	for i, spec := range specs {
		tools[i] = Tool{spec.Name, Text(spec.Description), canonical(spec.Schema)}
	}
	return tools
}

func settingsOf(req *llm.Request) Text {
	data, _ := json.Marshal(req.Settings) // they have been checked
	if text := canonical(data); text != "{}" {
		return text
	}
	return ""
}

// canonical returns JSON in a form that does not depend on who has written it.
func canonical(data []byte) Text {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return Text(data)
	}
	text, _ := plain.JSON(value) // what was decoded encodes
	return Text(text)
}
