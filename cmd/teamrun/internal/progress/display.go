// Package progress shows a run to the person who started it: as a live table on a
// terminal, as plain lines, or as a JSON log. It also asks for approvals.
//
// It never queries the terminal or changes its mode, so a killed process leaves
// nothing to restore. All that it prints is stripped of control characters.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/team"
)

const frameTime = 100 * time.Millisecond

// Config says where and how to show a run. With only Out set, it is plain lines.
type Config struct {
	Out io.Writer
	// Size returns the size of the terminal that Out is, and turns the live table on.
	Size  func() (width, height int)
	Color bool
	// Answers is where a person types, for [Display.Ask].
	Answers io.Reader

	JSON  bool // zerolog's lines, in the place of all other forms
	Quiet bool // only what is given to Notice and Error
}

// A Display shows one run. It is safe for concurrent use.
type Display struct {
	config Config
	log    zerolog.Logger
	warned sync.Map // the warnings that are not to be repeated
	asker  asker

	mu      sync.Mutex
	live    *liveTable // nil unless it is up
	frames  *time.Timer
	asking  bool
	guarded map[string]bool // the tools that have needed approval
	backlog []string        // lines held back while a question is open
}

// New returns a display that has not yet written anything.
func New(cfg Config) *Display {
	d := &Display{config: cfg, log: zerolog.Nop(), guarded: map[string]bool{}, asker: asker{open: make(chan struct{}, 1), allowed: map[string]bool{}}}
	if cfg.JSON {
		d.config.Color = false
		d.log = zerolog.New(zerolog.SyncWriter(JSONWriter(cfg.Out))).Level(zerolog.InfoLevel).With().Timestamp().Logger()
	}
	return d
}

// Logger returns the logger for the team. It is silent unless the log is JSON.
func (d *Display) Logger() zerolog.Logger {
	if d.config.Quiet {
		return zerolog.Nop()
	}
	return d.log.Hook(zerolog.HookFunc(func(e *zerolog.Event, _ zerolog.Level, message string) {
		if d.repeats(message) {
			e.Discard()
		}
	}))
}

// aboutWindow recognises the warning that every agent on one model gives alike.
func aboutWindow(warning string) bool { return strings.HasSuffix(warning, phrase.AssumedWindow) }

func (d *Display) repeats(warning string) bool {
	if !aboutWindow(warning) {
		return false
	}
	_, said := d.warned.LoadOrStore(warning, true)
	return said
}

// silent reports whether events and tables are left out.
func (d *Display) silent() bool { return d.config.Quiet || d.config.JSON }

// Start begins to show a run, which stands as given.
func (d *Display) Start(run *team.Result, title string) {
	if d.silent() {
		logger := d.Logger()
		logger.Info().Str("run", run.RunID).Msg(cmp.Or(title, "started"))
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if title != "" {
		d.print(d.paint(bold, plain.Line(title)))
	}
	if d.config.Size != nil {
		d.live = newLiveTable(run)
		d.frames = time.AfterFunc(0, d.draw)
	}
}

// Event shows something that happened.
func (d *Display) Event(e agent.Event) {
	if d.silent() || e.Kind == agent.Text || e.Agent == "" || e.Kind == agent.Warning && d.repeats(e.Text) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	text := describe(e)
	if d.live != nil {
		d.live.apply(e, text)
	}
	if e.Kind == agent.ApprovalNeeded {
		d.guarded[e.Tool] = true
	}
	switch {
	case e.Kind == agent.Warning && aboutWindow(e.Text):
		d.print(d.paint(yellow, "warning: "+plain.Line(e.Text)+" (--window)"))
	case e.Kind == agent.Warning:
		d.print(d.paint(yellow, plain.Line(e.Agent+": warning: "+e.Text)))
	case text != "" && (d.config.Size == nil || e.Kind == team.HandedOff):
		d.print(plain.Line(e.Agent) + ": " + text)
	case e.Failed && d.guarded[e.Tool]: // or the person would take what they approved for done
		d.print(d.paint(yellow, plain.Line(e.Agent)+": "+text))
	}
}

// Stop takes the live table down for good.
func (d *Display) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.live != nil {
		d.frames.Stop()
		d.erase()
		d.live = nil
	}
}

// Notice tells the person something that they need in any form of output.
func (d *Display) Notice(text string) { d.say(zerolog.InfoLevel, "", text) }

// Error tells them what went wrong.
func (d *Display) Error(text string) { d.say(zerolog.ErrorLevel, red, text) }

func (d *Display) say(level zerolog.Level, color style, text string) {
	if d.config.JSON {
		d.log.WithLevel(level).Msg(text)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.print(d.paint(color, plain.Text(text)))
}

// print writes a line that stays, above the live table.
func (d *Display) print(line string) {
	if d.asking {
		d.backlog = append(d.backlog, line)
		return
	}
	d.erase()
	fmt.Fprintln(d.config.Out, line)
}

// Between frames the cursor rests at the table's top. Erasing from there needs no
// count of lines, which a resized terminal would have made wrong.
func (d *Display) erase() {
	if d.live != nil && !d.asking {
		fmt.Fprint(d.config.Out, "\r"+ansi.EraseScreenBelow)
	}
}

func (d *Display) draw() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.live == nil {
		return
	}
	d.frames.Reset(frameTime)
	if d.asking {
		return
	}
	width, height := d.config.Size()
	lines := d.live.frame(width-1, height-1, d.paint)
	frame := strings.Join(lines, ansi.EraseLineRight+"\n") + ansi.EraseScreenBelow
	if len(lines) > 1 {
		frame += ansi.CursorUp(len(lines) - 1)
	}
	// Wrapping is off in case the terminal shrinks just now, or finds a character wider than we do.
	fmt.Fprint(d.config.Out, "\r"+ansi.ResetModeAutoWrap+frame+ansi.SetModeAutoWrap+"\r")
}
