package llmtest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"net/http"

	"github.com/agentteam/agentteam/llm"
)

// checkOffer enforces what cfg says that the server does not offer.
func (cfg *ServerConfig) checkOffer(x *exchange) error {
	if cfg.NoTools && len(x.req.Tools) > 0 {
		return rejected("%s does not support tools", x.model)
	}
	if requested := x.prompt + x.req.MaxOutput; cfg.TokensPerMinute > 0 && requested > cfg.TokensPerMinute {
		return &llm.Error{
			Kind: llm.ErrRejected, Status: http.StatusRequestEntityTooLarge, Code: "rate_limit_exceeded",
			Message: fmt.Sprintf("Request too large for model `%s` on tokens per minute (TPM): Limit %d, Requested %d", x.model, cfg.TokensPerMinute, requested),
		}
	}
	return nil
}

// Anthropic's limits on images.
const (
	maxImageEdge  = 8000
	maxImageBytes = 5 << 20 // in base64
	manyImages    = 20
	manyImageEdge = 2000 // the limit in a request with more than that
)

func checkClaudeImages(messages []*llm.Message) error {
	var images []llm.Image
	for _, m := range messages {
		images = append(images, m.Images...)
	}
	edge := maxImageEdge
	if len(images) > manyImages {
		edge = manyImageEdge
	}
	for _, img := range images {
		header, format, err := image.DecodeConfig(bytes.NewReader(img.Data))
		switch size := base64.StdEncoding.EncodedLen(len(img.Data)); {
		case size > maxImageBytes:
			return rejected("image exceeds 5 MB maximum: %d bytes > %d bytes", size, maxImageBytes)
		case err != nil:
			return rejected("Could not process image")
		case img.MediaType != "image/"+format:
			return rejected("Image does not match the provided media type %s", img.MediaType)
		case max(header.Width, header.Height) > edge:
			return rejected("At least one of the image dimensions exceed max allowed size: %d pixels", edge)
		}
	}
	return nil
}
