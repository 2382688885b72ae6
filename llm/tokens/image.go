package tokens

import (
	"bytes"
	"image"
	_ "image/gif" // the formats that providers take
	_ "image/jpeg"
	_ "image/png"
	"math"

	_ "golang.org/x/image/webp" // and the one that the standard library lacks

	"github.com/agentteam/agentteam/llm"
)

// imageTokens prices a picture by the size in its header. Providers price pictures
// in different ways, and this is the dearer of the two usual ones. A picture that
// cannot be read costs as much as a large one.
func imageTokens(picture llm.Image) int {
	width, height := 2048.0, 2048.0
	if header, _, err := image.DecodeConfig(bytes.NewReader(picture.Data)); err == nil {
		width, height = float64(max(header.Width, 1)), float64(max(header.Height, 1))
	}
	return int(max(byTiles(width, height), byPatches(width, height)))
}

// byTiles is the price at gpt-4o and gpt-4.1, which shrink a picture to fit 2048
// pixels and its short side to 768, and count tiles of 512.
func byTiles(width, height float64) float64 {
	shrink := max(1, max(width, height)/2048, min(width, height)/768)
	return 85 + 170*math.Ceil(width/shrink/512)*math.Ceil(height/shrink/512)
}

// byPatches is the price at OpenAI's mini models, which count up to 1,536 patches
// of 32 pixels. It also covers a token for every 750 pixels, as Claude counts.
func byPatches(width, height float64) float64 {
	return math.Ceil(1.62 * min(1536, math.Ceil(width/32)*math.Ceil(height/32)))
}
