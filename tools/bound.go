package tools

import (
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

// maxResultBytes is how much of one result, text and attachments together, [Tool.Invoke] keeps.
const maxResultBytes = 32 << 20

// bounded keeps the start of the text, then as many whole images and files as fit.
func (r Result) bounded() Result {
	r.Text = plain.Valid(r.Text)
	room := maxResultBytes - len(r.Text)
	if room < 0 {
		kept := strings.ToValidUTF8(r.Text[:maxResultBytes], "")
		r.Text = fmt.Sprintf("%s\n[%d more bytes were discarded: a result may have %d MiB]", kept, len(r.Text)-len(kept), maxResultBytes>>20)
	}
	r.Images = keepWhole(&r, &room, "images", r.Images, func(image llm.Image) int { return len(image.Data) })
	r.Files = keepWhole(&r, &room, "files", r.Files, func(file llm.File) int { return len(file.Data) })
	return r
}

// keepWhole returns as many of a result's attachments as there is room for, and says in its text what is missing.
func keepWhole[T any](r *Result, room *int, kind string, all []T, size func(T) int) []T {
	for i, attachment := range all {
		if size(attachment) > *room {
			r.Text += fmt.Sprintf("\n[%d of %d %s were discarded: a result may have %d MiB]", len(all)-i, len(all), kind, maxResultBytes>>20)
			return append(all[:0:0], all[:i]...)
		}
		*room -= size(attachment)
	}
	return all
}
