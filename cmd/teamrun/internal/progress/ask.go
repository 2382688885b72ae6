package progress

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
)

// settle is how long the keyboard must be still before a question is put. A line
// typed earlier cannot be the answer to it.
const settle = 100 * time.Millisecond

type asker struct {
	open  chan struct{} // held for the length of a question
	lines chan string   // nil until the first question; closed at the end of the input
	err   error         // why the input has ended, once it has

	allowed map[string]bool // tools, for the questions that were already waiting their turn
}

// Ask puts an approval to the person, one at a time. If they leave it for later, or
// the input has ended, the error is [agent.ErrPaused].
func (d *Display) Ask(ctx context.Context, approval memory.Approval) (agent.Decision, error) {
	select {
	case d.asker.open <- struct{}{}:
		defer func() { <-d.asker.open }()
	case <-ctx.Done():
		return agent.Decision{}, ctx.Err()
	}
	if d.asker.allowed[approval.Tool] && approval.Question == "" {
		return agent.Decision{Approve: true}, nil
	}
	d.listen()
	for still := false; !still; {
		select {
		case _, open := <-d.asker.lines:
			if !open {
				return agent.Decision{}, agent.ErrPaused
			}
		case <-time.After(settle):
			still = true
		case <-ctx.Done():
			return agent.Decision{}, ctx.Err()
		}
	}

	d.setAsking(true)
	defer d.setAsking(false)
	fmt.Fprintln(d.config.Out, "\n"+d.call(approval))
	if approval.Question != "" {
		return d.readAnswer(ctx)
	}
	for {
		fmt.Fprint(d.config.Out, d.paint(bold, "Allow it?")+" y(es), n(o) [reason], a(lways allow "+escape(approval.Tool)+" in this run), l(ater): ")
		select {
		case line, open := <-d.asker.lines:
			if !open {
				fmt.Fprintln(d.config.Out)
				return agent.Decision{}, agent.ErrPaused
			}
			word, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
			switch strings.TrimRight(strings.ToLower(word), ",:") {
			case "y", "yes":
				if reason == "" { // "yes, but..." is not a yes to this call
					return agent.Decision{Approve: true}, nil
				}
			case "a", "always":
				if reason == "" {
					d.asker.allowed[approval.Tool] = true
					return agent.Decision{Approve: true, Always: true}, nil
				}
			case "n", "no":
				return agent.Decision{Reason: strings.TrimSpace(reason)}, nil
			case "l", "later":
				return agent.Decision{}, agent.ErrPaused
			}
		case <-ctx.Done():
			fmt.Fprintln(d.config.Out)
			return agent.Decision{}, ctx.Err()
		}
	}
}

// readAnswer reads the answer to a tool's question.
func (d *Display) readAnswer(ctx context.Context) (agent.Decision, error) {
	fmt.Fprint(d.config.Out, d.paint(bold, "Your answer")+" (an empty line leaves it for later): ")
	select {
	case line, open := <-d.asker.lines:
		if answer := strings.TrimSpace(line); answer != "" {
			return agent.Decision{Answer: answer}, nil
		}
		if !open {
			fmt.Fprintln(d.config.Out)
		}
		return agent.Decision{}, agent.ErrPaused
	case <-ctx.Done():
		fmt.Fprintln(d.config.Out)
		return agent.Decision{}, ctx.Err()
	}
}

// ReadLine returns the next line of the input, or [io.EOF]. It is for the time between runs,
// when no question is open.
func (d *Display) ReadLine(prompt bool) (string, error) {
	d.listen()
	if prompt {
		fmt.Fprint(d.config.Out, "\n"+d.paint(bold, "> "))
	}
	line, open := <-d.asker.lines
	if open {
		return line, nil
	}
	if prompt {
		fmt.Fprintln(d.config.Out)
	}
	return "", d.asker.err
}

func (d *Display) listen() {
	if d.asker.lines == nil {
		d.asker.lines = make(chan string)
		go d.readAnswers()
	}
}

// maxLine is more than any model's window holds.
const maxLine = 16 << 20

// readAnswers lasts as long as the input does: a read from a terminal cannot be called off.
func (d *Display) readAnswers() {
	defer close(d.asker.lines)
	scanner := bufio.NewScanner(d.config.Answers)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		d.asker.lines <- scanner.Text()
	}
	d.asker.err = io.EOF
	if err := scanner.Err(); err != nil {
		d.asker.err = fmt.Errorf("reading a line of at most %d MiB: %w", maxLine>>20, err)
	}
}

// setAsking gives the screen to a question, or takes it back.
func (d *Display) setAsking(asking bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erase()
	d.asking = asking
	for _, line := range d.backlog {
		d.print(line)
	}
	d.backlog = nil
}
