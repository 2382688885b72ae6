package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/llm"
)

// maxAttached is what a provider takes in one request, once it is encoded.
const maxAttached = 24 << 20

var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// readAttachments sorts files by their bytes, whatever their names say. Those of text are the message's Text.
func readAttachments(paths []string) (*llm.Message, error) {
	attached, room := new(llm.Message), maxAttached
	for _, path := range paths {
		data, err := readUpTo(path, room+1)
		if err != nil {
			return nil, usagef("--attach: %v", err)
		}
		room -= len(data)
		switch kind, name := http.DetectContentType(data), filepath.Base(path); {
		case room < 0:
			return nil, usagef("--attach takes %d MiB in all, and %s goes past that; put it under --dir, where the team can read it in pages", maxAttached>>20, path)
		case len(data) == 0:
			return nil, usagef("--attach: %s is empty", path)
		case slices.Contains(pictureTypes, kind):
			attached.Images = append(attached.Images, llm.Image{MediaType: kind, Data: data})
		case kind == llm.PDF, llm.IsPDF(data) && bytes.Contains(data, []byte("%%EOF")):
			attached.Files = append(attached.Files, llm.File{Name: name, MediaType: llm.PDF, Data: data})
		default:
			text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
			if err != nil || !utf8.Valid(text) || slices.Contains(text, 0) {
				return nil, usagef("--attach: %s is not a PDF, a PNG, JPEG, GIF or WebP picture, or text in UTF-8 or UTF-16; convert it first", path)
			}
			attached.Text += fmt.Sprintf("\n\n[Attached file %q]\n%s\n[End of the file]", name, bytes.TrimRight(text, "\r\n"))
		}
	}
	return attached, nil
}

func readUpTo(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}
