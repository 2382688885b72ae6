package llmtest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// content is a message's content in any of the APIs: a string, or a list of parts.
type content []part

// A part has the fields of every type of part; its type says which are set.
type part struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// OpenAI's.
	ImageURL imageURL   `json:"image_url"`
	File     inlineFile `json:"file"`
	inlineFile
	Refusal    string    `json:"refusal"`
	Breakpoint *struct{} `json:"prompt_cache_breakpoint"`

	// Anthropic's.
	Source struct {
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	} `json:"source"`
	Title        string          `json:"title"`
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Input        json.RawMessage `json:"input"`
	ToolUseID    string          `json:"tool_use_id"`
	Content      content         `json:"content"`
	IsError      bool            `json:"is_error"`
	Thinking     *string         `json:"thinking"`
	Signature    string          `json:"signature"`
	CacheControl *struct{}       `json:"cache_control"`
}

type inlineFile struct {
	Filename string `json:"filename"`
	FileData string `json:"file_data"`
}

// fileTypes gives the type of a file's part by that of an image's, since they are taken in the same places.
var fileTypes = map[string]string{"image_url": "file", "input_image": "input_file", "image": "document"}

// bareText is the type of the part that stands for a plain string.
const bareText = "(string)"

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: bareText}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// message returns c as a message. The API names the types that it takes in this
// place; imageType is empty where it takes no images.
func (c content) message(role llm.Role, textType, imageType string) (*llm.Message, error) {
	m := &llm.Message{Role: role}
	var texts []string
	for _, p := range c {
		switch {
		case p.Type == bareText, p.Type == textType, p.Type == "refusal" && role == llm.Assistant:
			texts = append(texts, cmp.Or(p.Text, p.Refusal))
		case p.Type == imageType && imageType != "":
			image, err := p.image()
			if err != nil {
				return nil, err
			}
			if image.MediaType == llm.PDF || bytes.HasPrefix(image.Data, []byte("%PDF-")) {
				return nil, rejected("Invalid MIME type. Only image types are supported.")
			}
			m.Images = append(m.Images, image)
		case p.Type == fileTypes[imageType] && imageType != "":
			file, err := p.file()
			if err != nil {
				return nil, err
			}
			m.Files = append(m.Files, file)
		default:
			return nil, rejected("Invalid value: '%s' is no type of content for the role '%s'.", p.Type, role)
		}
	}
	m.Text = strings.Join(texts, "\n\n")
	return m, nil
}

// breakpoints counts the parts that carry a cache marker.
func (c content) breakpoints() (n int) {
	for _, p := range c {
		if p.Breakpoint != nil || p.CacheControl != nil {
			n++
		}
		n += p.Content.breakpoints()
	}
	return n
}

const maxBreakpoints = 4

func (p *part) image() (llm.Image, error) {
	if len(p.Source.Data) > 0 {
		return llm.Image{MediaType: p.Source.MediaType, Data: p.Source.Data}, nil
	}
	mediaType, encoded, ok := strings.Cut(strings.TrimPrefix(string(p.ImageURL), "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return llm.Image{}, rejected("Invalid image: expected base64 data.")
	}
	return llm.Image{MediaType: mediaType, Data: data}, nil
}

func (p *part) file() (llm.File, error) {
	if len(p.Source.Data) > 0 {
		return llm.File{Name: p.Title, MediaType: p.Source.MediaType, Data: p.Source.Data}, nil
	}
	inline := cmp.Or(p.File, p.inlineFile)
	encoded, ok := strings.CutPrefix(inline.FileData, "data:"+llm.PDF+";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil || inline.Filename == "" {
		return llm.File{}, rejected("Invalid file data: expected a filename, and a base64-encoded data URL of a PDF.")
	}
	return llm.File{Name: inline.Filename, MediaType: llm.PDF, Data: data}, nil
}

// An imageURL is a string on Responses and an object on Chat Completions.
type imageURL string

func (u *imageURL) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		URL string `json:"url"`
	}
	if data[0] != '{' {
		data = fmt.Appendf(nil, `{"url":%s}`, data)
	}
	err := json.Unmarshal(data, &wrapped)
	*u = imageURL(wrapped.URL)
	return err
}
