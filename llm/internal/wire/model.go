package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// defaultStall allows for a model that reasons in silence, and for a local
// server that reads a long prompt on a CPU.
const defaultStall = 5 * time.Minute

// flexStall allows for a request that waits for spare capacity.
const flexStall = 15 * time.Minute

// An API is one protocol for talking to a model.
type API interface {
	// Path is the API's place under the base URL.
	Path() string
	// Encode starts b and adds the request's fields.
	Encode(p *Prompt, b *Body)
	NewAssembler(r *Reply) Assembler
}

// A Spec is what an adapter says of a model.
type Spec struct {
	Name     string
	SentName string // by which the server knows the model
	Endpoint *Endpoint
	SDK      SDK
	API      func(Rules) API
	// Adapt returns the rules for a request with these settings, or says which of them the model refuses.
	Adapt func(llm.Settings, Rules) (Rules, error)
	// Restate returns an output's schema as the provider takes it, or nil if it does not.
	Restate func(schema json.RawMessage) json.RawMessage
	// Tiered says that a reply which names no service tier was served on the one asked for.
	Tiered bool

	Rules  Rules // known from the start
	Barred Rules // never learnt, because the user chose otherwise

	// The user's settings, which are zero where there are none.
	Window, MaxOutput int
	Price             *llm.Price
	Effort            string
	Stall             time.Duration
}

// A Model makes calls as a [Spec] describes, and remembers what the server teaches it.
type Model struct {
	spec  Spec
	info  atomic.Pointer[llm.Info]
	rules atomic.Uint32
	// refusedOutputs holds the schemas that the server would not enforce.
	refusedOutputs sync.Map
	forms          sync.Map // by their rules
	gallery        *gallery

	discovered atomic.Bool
	// discovery holds one schedule, which a caller takes for as long as it discovers.
	discovery chan schedule
}

// NewModel checks the user's settings and lays them over the model table.
func NewModel(spec Spec) (*Model, error) {
	switch {
	case strings.TrimSpace(spec.Name) == "":
		return nil, errors.New("no model is named")
	case spec.Window < 0, spec.MaxOutput < 0, spec.Stall < 0:
		return nil, errors.New("the window, the output cap and the stall timeout must not be negative")
	case spec.Window > 0 && spec.MaxOutput > spec.Window:
		return nil, fmt.Errorf("the output cap of %d is larger than the window of %d", spec.MaxOutput, spec.Window)
	}

	info := llm.Lookup(spec.Name)
	info.Name, info.Endpoint = spec.Name, strings.TrimSuffix(spec.Endpoint.URL.String(), "/")
	if spec.Effort != "" {
		info.Reasons = spec.Effort != llm.NoReasoning
	}
	limits{spec.Window, spec.MaxOutput, spec.Price}.apply(&info)

	m := &Model{spec: spec, gallery: newGallery(spec.Name), discovery: make(chan schedule, 1)}
	m.info.Store(&info)
	m.rules.Store(uint32(spec.Rules))
	m.discovered.Store(spec.Window > 0)
	m.discovery <- schedule{}
	if err := m.CheckSettings(llm.Settings{}); err != nil {
		return nil, err
	}
	return m, nil
}

// CheckSettings implements [llm.SettingsChecker].
func (m *Model) CheckSettings(s llm.Settings) error {
	s.ReasoningEffort = cmp.Or(s.ReasoningEffort, m.spec.Effort)
	if _, err := m.spec.Adapt(s, m.spec.Rules); err != nil {
		return fmt.Errorf("%s refuses its settings: %w", m.spec.Name, err)
	}
	return checkExtra(s.Extra)
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info { return *m.info.Load() }

func (m *Model) update(change func(*llm.Info)) {
	for {
		old := m.info.Load()
		info := *old
		change(&info)
		if m.info.CompareAndSwap(old, &info) {
			return
		}
	}
}

// Generate implements [llm.Model]. When the server refuses the form of a
// request and says why, the request is put right and sent again. Each cure is tried once.
func (m *Model) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	if err := req.Settings.Check(m); err != nil {
		return nil, &llm.Error{Kind: llm.ErrRejected, Message: err.Error(), Unsent: true}
	}
	try := m.firstAttempt(req)
	for {
		reply := &Reply{MaxOutput: try.maxOutput, onText: onText, onBegin: req.OnBegin}
		res, err := m.send(ctx, req, try, reply)
		if err == nil {
			m.remember(req, try)
			return res, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure := asError(err)
		failure.Code, failure.Message = m.spec.Endpoint.scrub(failure.Code), m.spec.Endpoint.scrub(failure.Message)
		if reply.Text() != "" || !try.cure(failure, req, m.spec.Barred) {
			explainFiles(failure, req)
			dial, _ := errors.AsType[*net.OpError](err)
			failure.Usage, failure.Unsent = reply.Usage, dial != nil && dial.Op == "dial"
			return nil, failure
		}
	}
}

func (m *Model) firstAttempt(req *llm.Request) *attempt {
	try := &attempt{rules: Rules(m.rules.Load()), settings: req.Settings, maxOutput: req.MaxOutput}
	try.images.gallery = m.gallery
	try.settings.ReasoningEffort = cmp.Or(req.Settings.ReasoningEffort, m.spec.Effort)
	if limit := m.info.Load().MaxOutput; limit > 0 {
		try.maxOutput = min(try.maxOutput, limit)
	}
	if len(req.Output) > 0 && json.Valid(req.Output) {
		if _, refused := m.refusedOutputs.Load(string(req.Output)); !refused {
			try.output = m.spec.Restate(req.Output)
		}
	}
	return try
}

// remember keeps the cures of an attempt that has worked.
func (m *Model) remember(req *llm.Request, try *attempt) {
	if try.sent.triesResponses() {
		try.rules |= ViaResponses
	}
	m.rules.Or(uint32(try.rules))
	try.images.remember()
	if try.rules.Has(NoStream) && !m.info.Load().NoStream {
		m.update(func(info *llm.Info) { info.NoStream = true })
	}
	if try.capped {
		m.update(func(info *llm.Info) { info.MaxOutput = try.maxOutput })
	}
	if try.refusedOutput != nil {
		m.refusedOutputs.Store(string(req.Output), true)
	}
}

func (m *Model) send(ctx context.Context, req *llm.Request, try *attempt, reply *Reply) (*llm.Response, error) {
	sent, err := m.spec.Adapt(try.settings, try.rules)
	if err != nil {
		return nil, rejected("%v", err)
	}
	try.sent = sent
	form := m.formFor(try.sent)
	api, origin := form.api, form.origin
	prompt := newPrompt(req, form, try)
	prompt.Info, try.outputSent = m.info.Load(), prompt.Output != nil
	body := &Body{}
	api.Encode(prompt, body)
	if body.err != nil {
		return nil, body.err
	}
	body.end()

	ctx, watchdog, stop := watch(ctx, m.stall(try.settings))
	defer stop()
	res, err := m.spec.SDK.Send(ctx, http.MethodPost, api.Path(), body)
	if err == nil {
		defer res.Body.Close()
		err = m.read(res, watchdog, api.NewAssembler(reply), reply)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if try.restart {
		origin += restarted
		if reply.State == nil {
			reply.State = json.RawMessage("null")
		}
	}
	if m.spec.Tiered {
		reply.Bill.Tier = cmp.Or(reply.Bill.Tier, try.settings.ServiceTier)
	}
	response := reply.response(origin)
	response.Warning = strings.Join(prompt.warnings, "; ")
	return response, nil
}

func (m *Model) stall(s llm.Settings) time.Duration {
	if s.ServiceTier == "flex" {
		return cmp.Or(m.spec.Stall, flexStall)
	}
	return cmp.Or(m.spec.Stall, defaultStall)
}
