package sharedctx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A Brief is what an agent is asked to do.
type Brief struct {
	Context string // the shared context, targeted at its role; empty outside a team
	Task    string
	Images  []llm.Image
	Files   []llm.File
	Inputs  []Input

	// Item is the part of Task at which it first differs from the tasks of a fan-out's other
	// items, and SharedInputs is how many of Inputs they have too. Elsewhere both are zero.
	Item         string
	SharedInputs int
}

// With returns the brief with a further paragraph in its task.
func (b Brief) With(paragraph string) Brief {
	b.Task = paragraphs(b.Task, paragraph)
	return b
}

// ForItem returns the brief for one item of a fan-out.
func (b Brief) ForItem(item string) Brief {
	b.Item, b.SharedInputs = phrase.Item+item, len(b.Inputs)
	return b.With(b.Item)
}

// ForReview returns the brief for the reviewer of a draft.
func (b Brief) ForReview(draft *memory.Outcome) Brief {
	b.Inputs = append(slices.Clip(b.Inputs), InputOf(phrase.Draft, draft))
	return b
}

// ForRewrite returns the brief for a writer whose draft was not approved.
func (b Brief) ForRewrite(draft *memory.Outcome, feedback string) Brief {
	review := Input{Title: "its review", Text: cmp.Or(feedback, "The reviewer gave no reason.")}
	b.Inputs = append(slices.Clip(b.Inputs), InputOf("your last draft", draft), review)
	return b.With(phrase.Rewrite + " Write it again, in full, as the review asks.")
}

// HandedOver returns the brief for the receiver of a handoff, with what the user has been asked since the message.
func (b Brief) HandedOver(from, note string, asked ...Question) Brief {
	b.Inputs = slices.Concat(b.Inputs, replies("", asked))
	if note != "" {
		b.Inputs = append(slices.Clip(b.Inputs), Input{Title: "the note from " + from, Text: note})
	}
	return b.With("[" + from + " has handed you the conversation at this message. Your answer goes to the user.]")
}

// cachedBytes is about the shortest text that a provider caches. A shorter prompt is left as it is.
const cachedBytes = 4 << 10

// Message returns the context and the task, marked with how much of it the other items of a fan-out have too.
func (b Brief) Message() *llm.Message {
	text := b.Task
	if b.Context != "" && text != "" {
		text = phrase.Task + text
	}
	task := &llm.Message{Role: llm.User, Text: plain.Valid(paragraphs(b.Context, text)), Images: b.Images, Files: b.Files}
	if b.Item == "" {
		return task
	}
	shared := strings.LastIndex(task.Text, strings.ToValidUTF8(b.Item, "\uFFFD"))
	if shared >= cachedBytes || shared > 0 && len(task.Images)+len(task.Files) > 0 {
		task.Shared = shared
	}
	return task
}

// SharesInputs reports whether the other items of a fan-out have the record of the
// inputs word for word, so that it is worth putting before the task that tells them apart.
func (b Brief) SharesInputs(record string) bool {
	return b.SharedInputs == len(b.Inputs) && len(record) >= cachedBytes
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
