package main_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestAttachmentsGoWithTheTask(t *testing.T) {
	u := newUser(t)
	p := u.serve(llmtest.ServerConfig{}, says("Read."))
	u.write("team.yaml", "objective: Read\nmembers: [{role: reader}]\n")
	u.write("a, b.PDF", "%PDF-1.4\n<</Kids[]/Count 1>>")
	u.write("photo.txt", "GIF89a\x01\x00\x01\x00\x00\x00\x00")
	u.write("notes", "\xff\xfeh\x00\xe9\x00\r\x00\n\x00")
	run := []string{"run", "team.yaml", "--model", "gpt-4o", "--base-url", p.url, "--task", "Compare."}
	u.teamrun(0, append(run, "--attach", "a, b.PDF", "--attach", "photo.txt", "--attach", "notes")...)
	task := p.model.Requests()[0].Messages[0]
	if len(task.Files) != 1 || task.Files[0].Name != "a, b.PDF" || len(task.Images) != 1 {
		t.Errorf("got the files %+v and the images %+v", task.Files, task.Images)
	}
	u.wantAll(task.Text, "Compare.\n\n[Attached file \"notes\"]\nhé\n[End of the file]")

	u.write("sheet.pdf", "PK\x03\x04\x00")
	u.write("empty.pdf", "")
	u.write("huge.pdf", "%PDF-"+strings.Repeat(" ", 24<<20))
	for name, want := range map[string]string{"sheet.pdf": "is not a PDF", "empty.pdf": "is empty", "huge.pdf": "24 MiB", "missing.pdf": "missing.pdf"} {
		u.teamrun(2, append(run, "--attach", name)...).says(want)
	}
}
