package wire

import (
	"errors"
	"hash/maphash"
	"net/http"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/picture"
)

// Limits on bytes are three quarters of the stated ones, which are on base64.
var (
	usualImage = picture.Limits{Edge: 8000, Bytes: 15_000_000}
	// Claude takes an edge of 8,000 but looks at no more than this, and a request has room for few such images.
	claudeImage      = picture.Limits{Edge: 2576, Bytes: 3_750_000}
	claudeCrowdImage = picture.Limits{Edge: 2000, Bytes: 3_750_000}
	// modestImage is for a server that has refused an image for its size.
	modestImage = picture.Limits{Edge: 1024, Bytes: 400_000}
)

const (
	claudeCrowd  = 20 // the images in a request above which claudeCrowdImage holds
	fittedImages = 256
	judgedImages = 4096
)

// An imageID is the hash of an image's data, which many messages may hold.
type imageID uint64

var imageSeed = maphash.MakeSeed()

func idOf(image llm.Image) imageID { return imageID(maphash.Bytes(imageSeed, image.Data)) }

// A verdict is what becomes of an image since a request with it was refused.
type verdict struct {
	modest  bool
	leftOut string // why
}

// A gallery keeps what a model has made of images, so that each is scaled, or refused, only once.
type gallery struct {
	claude   bool
	fitted   *lru.Cache[fitting, func() (llm.Image, error)]
	verdicts *lru.Cache[imageID, verdict]
}

type fitting struct {
	id     imageID
	limits picture.Limits
}

func newGallery(model string) *gallery {
	g := &gallery{claude: strings.Contains(strings.ToLower(model), "claude")}
	g.fitted, _ = lru.New[fitting, func() (llm.Image, error)](fittedImages) // The sizes are positive.
	g.verdicts, _ = lru.New[imageID, verdict](judgedImages)
	return g
}

func (g *gallery) fit(image llm.Image, key fitting) (llm.Image, error) {
	fit := sync.OnceValues(func() (llm.Image, error) { return picture.Fit(image, key.limits) })
	if known, ok, _ := g.fitted.PeekOrAdd(key, fit); ok {
		fit = known
	}
	return fit()
}

// An imagePlan is how one request sends its images.
type imagePlan struct {
	gallery  *gallery
	verdicts map[imageID]verdict // reached for this request; the gallery keeps them if it then passes
	sent     []sentImage         // by the last attempt, oldest first
	guesses  int
}

type sentImage struct {
	llm.Image
	id      imageID // of the original
	message int
}

func (plan *imagePlan) verdictOn(id imageID) verdict {
	v, ok := plan.verdicts[id]
	if !ok {
		v, _ = plan.gallery.verdicts.Get(id)
	}
	return v
}

func (plan *imagePlan) remember() {
	for id, v := range plan.verdicts {
		plan.gallery.verdicts.Add(id, v)
	}
}

func (plan *imagePlan) limitsFor(messages []*llm.Message) picture.Limits {
	count := 0
	for _, m := range messages {
		count += len(m.Images)
	}
	switch {
	case !plan.gallery.claude:
		return usualImage
	case count > claudeCrowd:
		return claudeCrowdImage
	}
	return claudeImage
}

// settleImages scales each image to what the provider takes, or puts a note in its place.
func (p *Prompt) settleImages(plan *imagePlan) {
	plan.sent = nil
	if !slices.ContainsFunc(p.Messages, func(m *llm.Message) bool { return len(m.Images) > 0 }) {
		return
	}
	limits := plan.limitsFor(p.Messages)
	p.Messages = slices.Clone(p.Messages)
	for i, m := range p.Messages {
		if len(m.Images) == 0 {
			continue
		}
		settled := m.Clone()
		settled.Images = nil
		for _, image := range m.Images {
			id := idOf(image)
			fitted, err := plan.settle(image, id, limits)
			if err != nil {
				p.leaveOut(settled, "an image was left out: "+err.Error())
				continue
			}
			settled.Images = append(settled.Images, fitted)
			plan.sent = append(plan.sent, sentImage{fitted, id, i})
		}
		if !slices.EqualFunc(m.Images, settled.Images, sameImage) { // or it keeps its encoding
			p.Messages[i] = settled
		}
	}
}

func sameImage(a, b llm.Image) bool {
	return a.MediaType == b.MediaType && slices.Equal(a.Data, b.Data)
}

func (plan *imagePlan) settle(image llm.Image, id imageID, limits picture.Limits) (llm.Image, error) {
	switch v := plan.verdictOn(id); {
	case v.leftOut != "":
		return llm.Image{}, errors.New(v.leftOut)
	case v.modest:
		limits = modestImage
	}
	if picture.Within(image, limits) {
		return picture.Fit(image, limits)
	}
	return plan.gallery.fit(image, fitting{id, limits})
}

var (
	imageComplaint = pattern(`image`)
	tooManyImages  = pattern(`too (many|much).{0,20}(image|media)|(at most|up to|maximum( of)?|more than) \d+ image|number of images`)
)

// cure deals with the images that failure most likely complains of, and reports whether
// there were any. A refusal does not say which it means, and a logged image is in every later request.
func (plan *imagePlan) cure(failure *llm.Error) bool {
	if len(plan.sent) == 0 {
		return false
	}
	if failure.Status == http.StatusRequestEntityTooLarge && failure.MaxInput+failure.MaxOutput == 0 {
		return plan.shrink()
	}
	refused := errors.Is(failure, llm.ErrRejected) || failure.Status == http.StatusInternalServerError
	if !refused || !imageComplaint().MatchString(failure.Code+" "+failure.Message) {
		return false
	}
	leftOut := verdict{leftOut: "the provider refused it: " + failure.Message}
	if tooManyImages().MatchString(failure.Message) {
		older := plan.sent[:(len(plan.sent)+1)/2]
		return plan.judge(older, func(sentImage) bool { return true }, leftOut)
	}
	if plan.judge(plan.sent, isUnreadable, verdict{leftOut: picture.ErrUnreadable.Error()}) || plan.shrink() {
		return true
	}
	// The newest is the likeliest, since the others have passed before. Then all go.
	plan.guesses++
	newest := plan.sent[len(plan.sent)-1].message
	return plan.judge(plan.sent, func(image sentImage) bool { return image.message == newest || plan.guesses > 1 }, leftOut)
}

func isUnreadable(image sentImage) bool {
	_, err := picture.Decode(image.Image)
	return err != nil
}

func (plan *imagePlan) shrink() bool {
	return plan.judge(plan.sent, func(image sentImage) bool { return !picture.Within(image.Image, modestImage) }, verdict{modest: true})
}

// judge gives a verdict on those of the images that are guilty, and reports whether any was.
func (plan *imagePlan) judge(images []sentImage, guilty func(sentImage) bool, v verdict) (found bool) {
	for _, image := range images {
		if !guilty(image) {
			continue
		}
		if plan.verdicts == nil {
			plan.verdicts = map[imageID]verdict{}
		}
		plan.verdicts[image.id], found = v, true
	}
	return found
}
