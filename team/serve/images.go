package serve

import (
	"bytes"
	"image"
	_ "image/gif" // the formats that providers take
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp" // and the one that the standard library lacks

	"github.com/agentteam/agentteam/llm"
)

// pictures returns a client's images under the media types of their bytes, or refuses one that is
// no picture. It reads only their headers, since a small file can hold a huge number of pixels.
func pictures(sent []llm.Image) (checked []llm.Image, err error) {
	for i, picture := range sent {
		if len(picture.Data) == 0 {
			return nil, badRequest(`an image is empty: give its bytes as "data", in base64`)
		}
		header, format, err := image.DecodeConfig(bytes.NewReader(picture.Data))
		if err != nil || header.Width == 0 || header.Height == 0 {
			return nil, badRequest("image %d is damaged, or is not PNG, JPEG, GIF or WebP: give text as the task, and a PDF as a file", i+1)
		}
		checked = append(checked, llm.Image{MediaType: "image/" + format, Data: picture.Data})
	}
	return checked, nil
}
