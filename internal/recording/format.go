// Package recording writes down what a run's agents were told by models, tools, peers and
// people, and plays that back to a later run in the same order.
//
// A recording is a list of events. A [Recorder] makes one, from a run at work or
// through its [Writer]s from a stored run, and a [Player] plays it.
package recording

import (
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

// version is the format that this release writes.
const version = 1

// A Recording is the content of a file.
type Recording struct {
	Version int `yaml:"agentteam_recording"`
	// Stored says that it was made from a store. That has the requests as they were before
	// any hook and the replies as they were after, and has neither settings nor the requests for summaries.
	Stored bool `yaml:"from_store,omitempty"`
	// Tasks has the task of a run, or the message of each turn of a session. A recorder in Go does not know them.
	Tasks   []Text             `yaml:"tasks,omitempty"`
	Session bool               `yaml:"session,omitempty"`
	Models  []inline[llm.Info] `yaml:"models"`
	Events  []*Event           `yaml:"events"`
	Whole   bool               `yaml:"whole"` // comes last, so that a file which was cut short is known
}

// An Event is one thing that happened to an agent, or on a board. The first field that is set after Restarted says which.
type Event struct {
	Agent     string `yaml:"agent,omitempty"`
	At        int    `yaml:"at,omitempty"`        // the length of the agent's log by then
	Restarted bool   `yaml:"restarted,omitempty"` // it has paused or stopped since its last event

	Step    int `yaml:"step,omitempty"`
	Summary int `yaml:"summary_before_step,omitempty"`
	// A step or a summary has these.
	Request *Request  `yaml:"request,omitempty"`
	Failed  []Attempt `yaml:"failed_attempts,omitempty"`
	Reply   *Reply    `yaml:"reply,omitempty"`

	Call string `yaml:"call,omitempty"` // its place, as in "3.1"
	// A call has its tool, and one of the other two.
	Tool     string         `yaml:"tool,omitempty"`
	Decision *tape.Decision `yaml:"decision,omitempty"`
	Result   *Message       `yaml:"result,omitempty"`

	Read  *Count            `yaml:"has_read,omitempty,flow"` // of its team's board
	Share int               `yaml:"share,omitempty"`         // of its team's budget
	Model *inline[llm.Info] `yaml:"model,omitempty"`         // as it is now known

	End   string `yaml:"end,omitempty"` // a status
	Error Text   `yaml:"error,omitempty"`

	Board    string `yaml:"board,omitempty"`
	ResultOf string `yaml:"result_of,omitempty"`
	Fact     Text   `yaml:"fact,omitempty"`
}

// A Count is a place on a board.
type Count struct {
	Results int `yaml:"results,omitempty"`
	Facts   int `yaml:"facts,omitempty"`
}

// A Request is written as its difference from that of the agent's last step. What is nil has not changed.
type Request struct {
	Settings *Text   `yaml:"settings,omitempty"`
	Output   *Text   `yaml:"output_schema,omitempty"`
	Tools    *[]Tool `yaml:"tools,omitempty"`
	Kept     int     `yaml:"kept,omitempty"` // the leading messages that are the same
	Then     []Part  `yaml:"then,omitempty"`
}

// A Part is a message, or the label of one that was written earlier: "reply 3", "result 3.1", or
// "message 3.2" for the second part of the request of step 3.
type Part struct {
	Label   string
	Message *Message
}

// A Tool is what a model is shown of one.
type Tool struct {
	Name        string `yaml:"name"`
	Description Text   `yaml:"description,omitempty"`
	Schema      Text   `yaml:"schema"`
}

// A Message is what a model reads of an [llm.Message].
type Message struct {
	Role        llm.Role     `yaml:"role,omitempty"`
	CallID      string       `yaml:"call_id,omitempty"`
	IsError     bool         `yaml:"is_error,omitempty"`
	Text        Text         `yaml:"text,omitempty"`
	Calls       []Call       `yaml:"calls,omitempty"`
	Attachments []Attachment `yaml:"attachments,omitempty"`
}

// A Call is an [llm.ToolCall].
type Call struct {
	ID        string `yaml:"id"`
	Name      string `yaml:"name"`
	Arguments Text   `yaml:"arguments"`
}

// An Attachment is an image or a file. Only a tool's result has the data.
type Attachment struct {
	File      bool   `yaml:"file,omitempty"`
	Name      Text   `yaml:"name,omitempty"`
	MediaType string `yaml:"media_type,omitempty"`
	SHA256    string `yaml:"sha256"`
	Base64    string `yaml:"base64,omitempty"`
}

// A Reply is an [llm.Response]. Of a provider's state, which only the provider can read, it has the size.
type Reply struct {
	Message     `yaml:",inline"`
	Citations   []Citation        `yaml:"citations,omitempty"`
	StateTokens *int              `yaml:"state_tokens,omitempty"`
	Stop        llm.Stop          `yaml:"stop,omitempty"`
	Hosted      bool              `yaml:"hosted,omitempty"`
	Warning     Text              `yaml:"warning,omitempty"`
	Usage       inline[llm.Usage] `yaml:"usage"`
	Tier        string            `yaml:"tier,omitempty"`
	Fees        float64           `yaml:"fees,omitempty"`
	Charged     *float64          `yaml:"charged,omitempty"`
}

// A Citation is an [llm.Citation].
type Citation struct {
	URL   Text `yaml:"url,omitempty"`
	Title Text `yaml:"title,omitempty"`
	Quote Text `yaml:"quote,omitempty"`
	Text  Text `yaml:"text,omitempty"`
}

// An Attempt is one that gave no reply. If its call has no reply at all, the last has the call's error.
type Attempt struct {
	Error Text   `yaml:"error"`
	Kind  string `yaml:"kind,omitempty"` // of a provider's error, or "cancelled"

	Status    int    `yaml:"status,omitempty"`
	Code      string `yaml:"code,omitempty"`
	Window    int    `yaml:"window,omitempty"`
	MaxInput  int    `yaml:"max_input,omitempty"`
	MaxOutput int    `yaml:"max_output,omitempty"`
	Prompt    int    `yaml:"prompt,omitempty"`

	Wrote  Text               `yaml:"wrote,omitempty"`
	Billed *inline[llm.Usage] `yaml:"billed,omitempty"`
}
