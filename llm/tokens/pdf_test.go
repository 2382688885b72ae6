package tokens_test

import (
	"bytes"
	"compress/zlib"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

func TestAPDFIsCountedByItsPages(t *testing.T) {
	const tree = `<< /Type /Pages /Kids [2 0 R 3 0 R] /Count 12 >> <</Count 5/Kids[4 0 R]/Parent 1 0 R/Type/Pages>> <</Type/Outlines/Count 90>>`
	var packed bytes.Buffer
	deflater := zlib.NewWriter(&packed)
	_, _ = deflater.Write([]byte(tree))
	_ = deflater.Close()

	counter := tokens.ForModel(llm.Info{})
	count := func(body string) int {
		data := []byte("%PDF-1.7\n" + body)
		asFile := counter.Message(&llm.Message{Files: []llm.File{{Data: data}}})
		if asImage := counter.Message(&llm.Message{Images: []llm.Image{{Data: data}}}); asImage != asFile {
			t.Errorf("%d tokens as a file, and %d as an image", asFile, asImage)
		}
		return asFile - counter.Message(&llm.Message{})
	}
	page := count(`<</Type/Pages/Kids[2 0 R]/Count 1>>`)
	if page < 1500 || page > 3000 {
		t.Errorf("a page is %d tokens", page)
	}
	for name, c := range map[string]struct {
		body  string
		pages int
	}{
		"plain":                   {tree, 12},
		"with a large picture":    {tree + strings.Repeat("x", 5<<20), 12},
		"compressed":              {"<</Type/ObjStm/Filter/FlateDecode>>\nstream\r\n" + packed.String() + "\nendstream", 12},
		"after a nested resource": {`<</Type/Pages/Count 7/Resources<</Font<</F1 9 0 R>>>>/Kids[2 0 R]>>`, 7},
		"unreadable":              {"<</Type/ObjStm>>stream\n" + strings.Repeat("?", 120<<10), 3},
	} {
		if got := count(c.body); got != c.pages*page {
			t.Errorf("%s: %d tokens, want %d pages", name, got, c.pages)
		}
	}
}
