package tokens

import (
	"bytes"
	"image"
	_ "image/gif" // the formats that providers take
	_ "image/jpeg"
	_ "image/png"
	"math"
	"strings"

	_ "golang.org/x/image/webp" // and the one that the standard library lacks

	"github.com/agentteam/agentteam/llm"
)

// A pricing is how a family of models counts pictures. Of its tiles and its
// patches, the dearer counts, so that the usual one serves for unknown models.
type pricing struct {
	key               uint8 // of its counts in a memo, above the bits of an encoding's key
	base, tile        float64
	patch, maxPatches float64
}

// pricingOf takes a name without a gateway's prefix.
func pricingOf(model string) pricing {
	p := pricing{base: 85, tile: 170, patch: 1.62, maxPatches: 1536}
	switch {
	case strings.HasPrefix(model, "gpt-4o-mini"):
		p.key, p.base, p.tile = 1<<4, 2833, 5667
	case isFrom(model, "gpt-", "5.6"):
		// These do not shrink a picture. Their rate is unconfirmed, so it stays the usual one.
		p.key, p.maxPatches = 2<<4, 1<<20
	case strings.HasPrefix(model, "gpt-") && strings.Contains(model, "-nano"):
		p.key, p.patch = 3<<4, 2.46
	case strings.HasPrefix(model, "o4-mini"):
		p.key, p.patch = 4<<4, 1.72
	}
	return p
}

// tokens prices a picture by the size in its header. One that cannot be read
// costs as much as a large one.
func (p pricing) tokens(picture llm.Image) int {
	width, height := 2048.0, 2048.0
	if header, _, err := image.DecodeConfig(bytes.NewReader(picture.Data)); err == nil {
		width, height = float64(max(header.Width, 1)), float64(max(header.Height, 1))
	}
	return int(max(p.byTiles(width, height), p.byPatches(width, height)))
}

// byTiles is the price at gpt-4o and gpt-4.1, which shrink a picture to fit 2048
// pixels and its short side to 768, and count tiles of 512.
func (p pricing) byTiles(width, height float64) float64 {
	shrink := max(1, max(width, height)/2048, min(width, height)/768)
	return p.base + p.tile*math.Ceil(width/shrink/512)*math.Ceil(height/shrink/512)
}

// byPatches is the price at OpenAI's later models, which count patches of 32
// pixels. It also covers a token for every 750 pixels, as Claude counts.
func (p pricing) byPatches(width, height float64) float64 {
	return math.Ceil(p.patch * min(p.maxPatches, math.Ceil(width/32)*math.Ceil(height/32)))
}
