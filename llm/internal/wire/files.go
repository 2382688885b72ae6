package wire

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// FileName returns the name to send, which OpenAI needs to end as a PDF's does.
func FileName(file llm.File) string {
	name := cmp.Or(file.Name, "document")
	if !strings.HasSuffix(strings.ToLower(name), ".pdf") {
		name += ".pdf"
	}
	return name
}

// FileURL returns file as a data: URL.
func FileURL(file llm.File) string {
	return "data:" + llm.PDF + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
}

// settleFiles makes a file of each PDF that was given as an image, and puts a
// note in the place of each file that cannot be sent. refusal, unless empty, is
// why the server took none of those that came after the task.
func (p *Prompt) settleFiles(refusal string) {
	copied := false
	task := taskLength(p.Messages)
	for i, m := range p.Messages {
		images, files := m.Attachments()
		if len(files) == 0 {
			continue
		}
		settled := m.Clone()
		settled.Images, settled.Files = images, nil
		for _, file := range files {
			why := refusal
			if i < task {
				why = ""
			}
			if !llm.IsPDF(file.Data) {
				why = "it is not a PDF"
			}
			if why == "" {
				settled.Files = append(settled.Files, file)
				continue
			}
			p.leaveOut(settled, fmt.Sprintf("the file %q was left out: %s", file.Name, why))
		}
		if len(images) == len(m.Images) && len(settled.Files) == len(m.Files) {
			continue // and keeps its encoding
		}
		if !copied {
			p.Messages, copied = slices.Clone(p.Messages), true
		}
		p.Messages[i] = settled
	}
}

// taskLength returns how many messages come before the model's first.
func taskLength(messages []*llm.Message) int {
	if i := slices.IndexFunc(messages, func(m *llm.Message) bool { return m.Role == llm.Assistant }); i >= 0 {
		return i
	}
	return len(messages)
}

func hasFiles(m *llm.Message) bool {
	_, files := m.Attachments()
	return len(files) > 0
}

var fileComplaint = pattern(`pdf|\bdocuments?\b|\bfiles?\b|input_file|file_data|content\S*\.type|content.{0,3}(part )?type|invalid message format`)

// refusesLaterFiles reports whether a request may pass without the files that came
// after the task. A task whose own file is refused fails: nothing is lost yet, and
// an answer without the file would be worthless.
func refusesLaterFiles(refusal *llm.Error, req *llm.Request) bool {
	return slices.ContainsFunc(req.Messages[taskLength(req.Messages):], hasFiles) && fileComplaint().MatchString(refusal.Message)
}

// explainFiles adds the likely cause to a refusal, which may not name it.
func explainFiles(refusal *llm.Error, req *llm.Request) {
	if errors.Is(refusal, llm.ErrRejected) && slices.ContainsFunc(req.Messages, hasFiles) && fileComplaint().MatchString(refusal.Message) {
		refusal.Message += " (the request holds a PDF, which this model or its server may not read)"
	}
}
