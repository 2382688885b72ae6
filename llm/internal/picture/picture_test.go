package picture_test

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/picture"
)

func TestAScaledPhotoIsUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 400, 200))
	draw.Draw(stored, image.Rect(0, 0, 100, 100), image.White, image.Point{}, draw.Src)
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, stored, nil); err != nil {
		t.Fatal(err)
	}
	wide, tall := image.Pt(100, 50), image.Pt(50, 100)
	for orientation, want := range map[byte]struct{ size, white image.Point }{
		1: {wide, image.Pt(5, 5)}, 2: {wide, image.Pt(95, 5)}, 3: {wide, image.Pt(95, 45)}, 4: {wide, image.Pt(5, 45)},
		5: {tall, image.Pt(5, 5)}, 6: {tall, image.Pt(45, 5)}, 7: {tall, image.Pt(45, 95)}, 8: {tall, image.Pt(5, 95)},
	} {
		for _, tiff := range [][]byte{
			{'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0},
			{'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 0x01, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0},
		} {
			file := slices.Concat([]byte("\xff\xd8\xff\xfe\x00\x04hi\xff\xe1\x00\x1eExif\x00\x00"), tiff, plain.Bytes()[2:])
			fitted, err := picture.Fit(llm.Image{Data: file}, picture.Limits{Edge: 100, Bytes: 1 << 20})
			if err != nil {
				t.Fatal(err)
			}
			got, err := picture.Decode(fitted)
			if err != nil {
				t.Fatal(err)
			}
			if red, _, _, _ := got.At(want.white.X, want.white.Y).RGBA(); got.Bounds().Size() != want.size || red < 0x8000 {
				t.Errorf("orientation %d: the size is %v, and the corner's red %#x", orientation, got.Bounds().Size(), red)
			}
		}
	}
}
