package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/team"
)

func messageOf(instructions string, step team.Step, contextID string) (*a2a.Message, error) {
	paragraphs := []string{instructions, step.Task}
	if step.Item != "" {
		paragraphs = append(paragraphs, "Your item: "+step.Item)
	}
	for _, role := range slices.Sorted(maps.Keys(step.Results)) {
		paragraphs = append(paragraphs, "## Result of "+role+"\n\n"+step.Results[role])
	}
	message := a2a.NewMessage(a2a.MessageRoleUser)
	message.ContextID = contextID
	if text := strings.TrimSpace(strings.Join(paragraphs, "\n\n")); text != "" {
		message.Parts = append(message.Parts, a2a.NewTextPart(text))
	}
	for _, image := range step.Images {
		message.Parts = append(message.Parts, &a2a.Part{Content: a2a.Raw(image.Data), MediaType: image.MediaType})
	}
	for _, file := range step.Files {
		message.Parts = append(message.Parts, &a2a.Part{Content: a2a.Raw(file.Data), MediaType: cmp.Or(file.MediaType, llm.PDF), Filename: file.Name})
	}
	if len(message.Parts) == 0 {
		return nil, errors.New("there is nothing to send it: give the run a task, or the agent Instructions")
	}
	return message, nil
}

// partsOf returns the parts of some artifacts, with a blank line between one and the next.
func partsOf(artifacts []*a2a.Artifact) (parts a2a.ContentParts) {
	for _, artifact := range artifacts {
		if artifact != nil {
			parts = append(append(parts, artifact.Parts...), a2a.NewTextPart("\n\n"))
		}
	}
	return parts
}

// answerIn returns parts as text. Text parts may be the fragments of a stream, so nothing comes between them.
func answerIn(parts a2a.ContentParts) (string, error) {
	var text strings.Builder
	for _, part := range parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			text.WriteString(string(content))
		case a2a.URL:
			fmt.Fprintf(&text, "\n%s\n", content)
		case a2a.Raw:
			if !utf8.Valid(content) {
				return "", fmt.Errorf("its answer has a file that is not text (%q, %q), which a member's result cannot hold", part.Filename, part.MediaType)
			}
			fmt.Fprintf(&text, "\n%s\n", content)
		default:
			data, err := json.Marshal(part.Data())
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "\n%s\n", data)
		}
	}
	if answer := strings.TrimSpace(text.String()); answer != "" {
		return answer, nil
	}
	return "", errors.New("its answer is empty")
}

// wordsIn returns only the text of a status message.
func wordsIn(parts a2a.ContentParts) string {
	var words []string
	for _, part := range parts {
		if part != nil && part.Text() != "" {
			words = append(words, part.Text())
		}
	}
	return strings.Join(words, "\n")
}
