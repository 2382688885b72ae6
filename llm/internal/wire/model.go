package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// defaultStall allows for a model that reasons in silence, and for a local
// server that reads a long prompt on a CPU.
const defaultStall = 5 * time.Minute

// An API is one protocol for talking to a model.
type API interface {
	// Path is the API's place under the base URL.
	Path() string
	Encode(p *Prompt, b *Body)
	NewAssembler(r *Reply) Assembler
}

// An SDK is the part of a vendor's client that an adapter uses.
type SDK interface {
	// Send makes one request under the base URL. The body may be nil.
	Send(ctx context.Context, method, path string, body *Body) (*http.Response, error)
	// Events yields the data of each server-sent event in res.
	Events(res *http.Response) iter.Seq2[[]byte, error]
}

// A Spec is what an adapter says of a model.
type Spec struct {
	Name     string
	SentName string // by which the server knows the model
	Endpoint *Endpoint
	SDK      SDK
	API      func(Rules) API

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

	discovered atomic.Bool
	// turn holds one schedule, which a caller takes for as long as it discovers.
	turn chan schedule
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
	spec.Stall = cmp.Or(spec.Stall, defaultStall)

	info := llm.Lookup(spec.Name)
	info.Name, info.Endpoint = spec.Name, strings.TrimSuffix(spec.Endpoint.URL.String(), "/")
	if spec.Effort != "" {
		info.Reasons = spec.Effort != "none"
	}
	limits{spec.Window, spec.MaxOutput, spec.Price}.apply(&info)

	m := &Model{spec: spec, turn: make(chan schedule, 1)}
	m.info.Store(&info)
	m.rules.Store(uint32(spec.Rules))
	m.discovered.Store(spec.Window > 0)
	m.turn <- schedule{}
	return m, nil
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
	try := attempt{rules: Rules(m.rules.Load()), maxOutput: req.MaxOutput}
	if limit := m.info.Load().MaxOutput; limit > 0 {
		try.maxOutput = min(try.maxOutput, limit)
	}
	for {
		reply := &Reply{MaxOutput: try.maxOutput, onText: onText}
		res, err := m.send(ctx, req, try, reply)
		if err == nil {
			// Only a cure that worked is remembered.
			m.rules.Or(uint32(try.rules))
			if try.capped {
				m.update(func(info *llm.Info) { info.MaxOutput = try.maxOutput })
			}
			return res, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure := asError(err)
		if reply.Text() != "" || !try.cure(failure, req, m.spec.Barred) {
			failure.Code, failure.Message = m.spec.Endpoint.scrub(failure.Code), m.spec.Endpoint.scrub(failure.Message)
			dial, _ := errors.AsType[*net.OpError](err)
			failure.Usage, failure.Unsent = reply.Usage, dial != nil && dial.Op == "dial"
			return nil, failure
		}
	}
}

// An attempt is the form in which a request is sent.
type attempt struct {
	rules     Rules
	maxOutput int
	capped    bool // maxOutput is the limit that the server stated
	restart   bool // no state is sent
}

// cure changes what failure complains of, and reports whether there was anything to change.
func (a *attempt) cure(failure *llm.Error, req *llm.Request, barred Rules) bool {
	if !errors.Is(failure, llm.ErrRejected) && failure.Status != http.StatusInternalServerError {
		return false
	}
	if rule := lesson(failure, ^(a.rules | barred)); rule != 0 {
		a.rules |= rule
		return true
	}
	if limit := number(outputLimit(), failure.Message); !a.capped && limit > 0 && (limit < a.maxOutput || a.maxOutput == 0) {
		a.maxOutput, a.capped = limit, true
		return true
	}
	if !a.restart && refusesState(failure) && slices.ContainsFunc(req.Messages, func(m *llm.Message) bool { return m.State != nil }) {
		a.restart = true
		return true
	}
	return false
}

func (m *Model) send(ctx context.Context, req *llm.Request, try attempt, reply *Reply) (*llm.Response, error) {
	api := m.spec.API(try.rules)
	origin := api.Path() + " " + m.spec.Name
	prompt := newPrompt(req, origin, try.rules, try.restart)
	prompt.MaxOutput, prompt.Info = try.maxOutput, m.info.Load()
	body := &Body{}
	if api.Encode(prompt, body); body.err != nil {
		return nil, body.err
	}

	ctx, watchdog, stop := watch(ctx, m.spec.Stall)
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
	return reply.response(origin), nil
}
