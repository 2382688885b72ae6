package wire_test

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func encoded(tb testing.TB, pixels image.Image) llm.Image {
	tb.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, pixels); err != nil {
		tb.Fatal(err)
	}
	return llm.Image{MediaType: "image/png", Data: data.Bytes()}
}

func blank(tb testing.TB, width, height int) llm.Image {
	tb.Helper()
	return encoded(tb, image.NewGray(image.Rect(0, 0, width, height)))
}

// noise returns an image that does not compress.
func noise(tb testing.TB, edge int) llm.Image {
	tb.Helper()
	pixels := image.NewNRGBA(image.Rect(0, 0, edge, edge))
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Pix)
	return encoded(tb, pixels)
}

// showing returns a conversation in which each of the images is a tool's result.
func showing(images ...llm.Image) *llm.Request {
	req := wiretest.Ask(wiretest.User("Look."))
	for i, image := range images {
		id := "call" + strings.Repeat("x", i)
		result := wiretest.Result(id)
		result.Images = []llm.Image{image}
		req.Messages = append(req.Messages, wiretest.Calling(id), result)
	}
	return req
}

func imagesOf(req *llm.Request) (images []llm.Image) {
	for _, m := range req.Messages {
		images = append(images, m.Images...)
	}
	return images
}

func sizesOf(req *llm.Request) (sizes []image.Point) {
	for _, img := range imagesOf(req) {
		header, _, _ := image.DecodeConfig(bytes.NewReader(img.Data))
		sizes = append(sizes, image.Pt(header.Width, header.Height))
	}
	return sizes
}

func lastOf(script *llmtest.Model) *llm.Request {
	requests := script.Requests()
	return requests[len(requests)-1]
}

func TestImagesAreScaledToWhatClaudeTakes(t *testing.T) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 30, 20)), nil); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		images []llm.Image
		want   image.Point
	}{
		"a long page": {[]llm.Image{blank(t, 1280, 9000)}, image.Pt(366, 2576)},
		"a line":      {[]llm.Image{blank(t, 20000, 1)}, image.Pt(2576, 1)},
		"heavy":       {[]llm.Image{noise(t, 1100)}, image.Pt(1100, 1100)},
		"many":        {slices.Repeat([]llm.Image{blank(t, 2400, 12)}, 21), image.Pt(2000, 10)},
		"mislabelled": {[]llm.Image{{MediaType: "image/png", Data: photo.Bytes()}}, image.Pt(30, 20)},
	} {
		script := llmtest.New(llmtest.Say("Seen."))
		m, server := served(t, "anthropic", script, llmtest.ServerConfig{})
		req := showing(test.images...)
		before := sizesOf(req)
		res := generate(t, m, req)
		if got := sizesOf(lastOf(script)); len(got) != len(test.images) || got[0] != test.want || server.Stats().Requests != 1 || res.Warning != "" {
			t.Errorf("%s: sent %v in %d requests, want %v; warned %q", name, got, server.Stats().Requests, test.want, res.Warning)
		}
		if !slices.Equal(sizesOf(req), before) {
			t.Errorf("%s: the caller's image was changed", name)
		}
	}
}

func TestAThinLineSurvivesScaling(t *testing.T) {
	page := image.NewGray(image.Rect(0, 0, 8, 20000))
	for x := range 8 {
		page.SetGray(x, 10003, color.Gray{Y: 255})
	}
	script := llmtest.New(llmtest.Say("Seen."))
	m, _ := served(t, "anthropic", script, llmtest.ServerConfig{})
	generate(t, m, showing(encoded(t, page)))
	sent, err := png.Decode(bytes.NewReader(imagesOf(lastOf(script))[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	var light uint32
	for y := range sent.Bounds().Dy() {
		red, _, _, _ := sent.At(0, y).RGBA()
		light += red
	}
	if light == 0 {
		t.Error("the line is gone")
	}
}

func TestNoImageBarsAConversation(t *testing.T) {
	good, other, large := blank(t, 8, 8), blank(t, 9, 9), blank(t, 2048, 16)
	truncated := llm.Image{MediaType: "image/png", Data: large.Data[:len(large.Data)/2]}
	has := func(bad llm.Image) func([]llm.Image) bool {
		return func(images []llm.Image) bool {
			return slices.ContainsFunc(images, func(image llm.Image) bool { return bytes.Equal(image.Data, bad.Data) })
		}
	}
	refusal := func(status int, message string) error {
		return &llm.Error{Kind: llm.ErrRejected, Status: status, Message: message}
	}
	for name, test := range map[string]struct {
		images  []llm.Image
		refuses func([]llm.Image) bool
		with    error
		want    []image.Point
	}{
		"damaged":        {[]llm.Image{truncated, good}, has(truncated), refusal(400, "Could not process image"), []image.Point{{8, 8}}},
		"too large":      {[]llm.Image{large, good}, has(large), refusal(400, "Image too large"), []image.Point{{1024, 8}, {8, 8}}},
		"too many bytes": {[]llm.Image{large}, has(large), refusal(http.StatusRequestEntityTooLarge, "Too large"), []image.Point{{1024, 8}}},
		"against policy": {[]llm.Image{good, other}, has(other), refusal(400, "Your input image may contain content that is not allowed"), []image.Point{{8, 8}}},
		"an old one":     {[]llm.Image{other, good}, has(other), refusal(400, "Invalid image"), nil},
		"too many": {
			[]llm.Image{good, other}, func(images []llm.Image) bool { return len(images) > 1 },
			refusal(400, "At most 1 image(s) may be provided in one request."), []image.Point{{9, 9}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachAPI(t, func(t *testing.T, api string) {
				script := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
					if test.refuses(imagesOf(req)) {
						return llmtest.Fail(test.with)
					}
					return llmtest.Say("Seen.")
				})
				m, server := served(t, api, script, llmtest.ServerConfig{})
				res := generate(t, m, showing(test.images...))
				sent, lost := lastOf(script), len(test.want) < len(test.images)
				if noted := strings.Contains(llmtest.Text(sent), "left out"); !slices.Equal(sizesOf(sent), test.want) || noted != lost || strings.Contains(res.Warning, "left out") != lost {
					t.Errorf("sent %v, want %v; noted %v, warned %q", sizesOf(sent), test.want, noted, res.Warning)
				}
				before := server.Stats().Requests
				if generate(t, m, showing(test.images...)); server.Stats().Requests != before+1 {
					t.Error("the next step was refused again")
				}
			})
		})
	}
}

func BenchmarkScalingAnImage(b *testing.B) {
	for name, img := range map[string]llm.Image{"1280x9000": blank(b, 1280, 9000), "8000x9000": blank(b, 8000, 9000)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				script := wiretest.Play(wiretest.Refusal("No."))
				m := connect(b, "anthropic", options{name: "claude-opus-5-6", url: wiretest.BaseURL, client: script.Client()})
				_, _ = m.Generate(b.Context(), showing(img), nil)
			}
		})
	}
}
