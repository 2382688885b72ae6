package llm

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// A File is a PDF in a task, a message or a tool result.
type File struct {
	Name      string `json:"name,omitempty"`       // shown to the model
	MediaType string `json:"media_type,omitempty"` // [PDF], which is also the default
	Data      []byte `json:"data"`
}

// PDF is the media type of a PDF.
const PDF = "application/pdf"

// pdfHeaderWithin is how far into a file readers look for the header.
const pdfHeaderWithin = 1024

// IsPDF reports whether data has the header of a PDF.
func IsPDF(data []byte) bool {
	return bytes.Contains(data[:min(len(data), pdfHeaderWithin)], []byte("%PDF-"))
}

// CheckFiles says why no model can be given one of the files, or returns nil.
func CheckFiles(files []File) error {
	for _, file := range files {
		if !IsPDF(file.Data) {
			return fmt.Errorf("%s is not a PDF: give text as text, and a picture as an image", cmp.Or(file.Name, "a file"))
		}
	}
	return nil
}

// Attachments returns the images and the files of m. A PDF that was given as an image is among the files.
func (m *Message) Attachments() ([]Image, []File) {
	isDocument := func(image Image) bool {
		return image.MediaType == PDF || bytes.HasPrefix(image.Data, []byte("%PDF-"))
	}
	if !slices.ContainsFunc(m.Images, isDocument) {
		return m.Images, m.Files
	}
	var images []Image
	files := slices.Clone(m.Files)
	for _, image := range m.Images {
		if isDocument(image) {
			files = append(files, File{MediaType: PDF, Data: image.Data})
		} else {
			images = append(images, image)
		}
	}
	return images, files
}
