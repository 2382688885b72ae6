// Package picture makes an image fit a provider's limits.
package picture

import (
	"bytes"
	"errors"
	"image"
	_ "image/gif" // the formats that providers take
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // and the one that the standard library lacks

	"github.com/agentteam/agentteam/llm"
)

const (
	// maxPixels bounds the memory for decoding, which a small file can make huge.
	maxPixels   = 120_000_000
	jpegQuality = 85
)

// Why an image cannot be made to fit.
var (
	ErrUnreadable = errors.New("it is damaged, or is not PNG, JPEG, GIF or WebP")
	ErrHuge       = errors.New("it has too many pixels to be scaled")
)

// Limits are the most that a provider takes of one image.
type Limits struct {
	Edge  int // in pixels, on either side
	Bytes int
}

// Within reports whether img needs no scaling.
func Within(img llm.Image, limits Limits) bool {
	header, _, _ := image.DecodeConfig(bytes.NewReader(img.Data)) // The provider may know the format.
	return len(img.Data) <= limits.Bytes && max(header.Width, header.Height) <= limits.Edge
}

// Fit returns img within the limits, under the media type of its data. One that is
// within them keeps its bytes, even if they are in no format that we know.
func Fit(img llm.Image, limits Limits) (llm.Image, error) {
	_, format, err := image.DecodeConfig(bytes.NewReader(img.Data))
	if err == nil {
		img.MediaType = "image/" + format
	}
	if Within(img, limits) {
		return img, nil
	}
	pixels, err := Decode(img)
	if err != nil {
		return llm.Image{}, err
	}
	pixels = upright(shrink(pixels, limits.Edge), img.Data)
	for edge := longEdge(pixels); ; edge = max(edge*3/4, 1) {
		pixels = shrink(pixels, edge)
		// What was lossless may be a screenshot, whose text JPEG would blur.
		if format != "jpeg" {
			if fitted := asPNG(pixels); len(fitted.Data) <= limits.Bytes {
				return fitted, nil
			}
			format = "jpeg"
		}
		if fitted := asJPEG(pixels); len(fitted.Data) <= limits.Bytes || edge == 1 {
			return fitted, nil
		}
	}
}

// Decode returns an image's pixels.
func Decode(img llm.Image) (image.Image, error) {
	header, _, err := image.DecodeConfig(bytes.NewReader(img.Data))
	if err == nil && header.Width > maxPixels/max(header.Height, 1) {
		return nil, ErrHuge
	}
	pixels, _, err := image.Decode(bytes.NewReader(img.Data))
	if err != nil || pixels.Bounds().Empty() {
		return nil, ErrUnreadable
	}
	return pixels, nil
}

func longEdge(img image.Image) int { return max(img.Bounds().Dx(), img.Bounds().Dy()) }

// shrink scales by at most half at a time, so that every pixel counts and thin
// lines survive. A kernel that did it in one step would need many times the memory.
func shrink(img image.Image, edge int) image.Image {
	size, full := img.Bounds().Size(), longEdge(img)
	for long := full; long > edge; {
		long = max(edge, long/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X*long/full, 1), max(size.Y*long/full, 1)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), img, img.Bounds(), draw.Src, nil)
		img = smaller
	}
	return img
}

func asPNG(img image.Image) llm.Image {
	var data bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	_ = encoder.Encode(&data, img) // It fails only for an empty image.
	return llm.Image{MediaType: "image/png", Data: data.Bytes()}
}

// asJPEG lays img on white, since JPEG would turn what is transparent black.
func asJPEG(img image.Image) llm.Image {
	flat := image.NewRGBA(img.Bounds())
	draw.Draw(flat, flat.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Bounds(), img, img.Bounds().Min, draw.Over)
	var data bytes.Buffer
	_ = jpeg.Encode(&data, flat, &jpeg.Options{Quality: jpegQuality}) // It fails only for an edge far over any limit.
	return llm.Image{MediaType: "image/jpeg", Data: data.Bytes()}
}
