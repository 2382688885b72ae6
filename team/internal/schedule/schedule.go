// Package schedule decides what runs when. It is a pure state machine over ids
// and statuses, with no clock and no I/O, so goroutines and a Temporal workflow
// drive the same one.
//
// A run is a tree of nodes. Visiting a node ends it, pauses it, or names children
// for it to wait for; it is visited again when they have ended. Nothing here needs
// saving: a resumed run starts at the root, and finished nodes end at once.
package schedule

import (
	"maps"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// Root is the path of the node that a run starts with.
const Root = ""

// A Job is one visit to a node.
type Job struct {
	Path  string                   `json:"path"`
	Ended map[string]memory.Status `json:"ended,omitempty"` // its children so far, by name; not to be changed
}

// A Report is what came of a job. [memory.Stopped] halts the run.
type Report struct {
	Status   memory.Status `json:"status"`
	Children []Child       `json:"children,omitempty"` // with [memory.Paused]: what it waits for
}

// A Child starts when the siblings that it needs have answered or been omitted, and is skipped otherwise.
type Child struct {
	Name  string   `json:"name"`
	Needs []string `json:"needs,omitempty"`
	Again bool     `json:"again,omitempty"` // it runs even if it has ended before
}

// State is a run's schedule. It marshals to JSON, and behaves the same afterwards.
type State struct {
	Slots   int              `json:"slots"`
	Running int              `json:"running"`
	Halted  bool             `json:"halted,omitempty"`
	Status  memory.Status    `json:"status,omitempty"` // the root's, once it has ended
	Ready   []string         `json:"ready,omitempty"`
	Nodes   map[string]*node `json:"nodes"` // those that have not ended
}

type node struct {
	Unmet      int                      `json:"unmet,omitempty"` // needs that have not answered
	Dependants []string                 `json:"dependants,omitempty"`
	Open       int                      `json:"open,omitempty"` // children that have not ended
	Ended      map[string]memory.Status `json:"ended,omitempty"`
	Busy       bool                     `json:"busy,omitempty"`  // ready or running
	Again      bool                     `json:"again,omitempty"` // woken while busy
}

// New returns the schedule of a run with at most slots jobs at once.
func New(slots int) *State {
	return &State{Slots: slots, Ready: []string{Root}, Nodes: map[string]*node{Root: {Busy: true}}}
}

// Next takes a job that may start now. When there is none and none is running, the run is over.
func (s *State) Next() (Job, bool) {
	if s.Halted || s.Running >= s.Slots || len(s.Ready) == 0 {
		return Job{}, false
	}
	path := s.Ready[0]
	s.Ready = s.Ready[1:]
	if len(s.Ready) == 0 {
		s.Ready = nil // and with it every path that it has held
	}
	s.Running++
	n := s.Nodes[path]
	n.Again = false
	if n.Open > 0 { // those children may end during the visit
		return Job{path, maps.Clone(n.Ended)}, true
	}
	return Job{path, n.Ended}, true
}

// Finish takes the report of a job. A paused node holds no slot.
func (s *State) Finish(path string, r Report) {
	s.Running--
	n := s.Nodes[path]
	n.Busy = false
	switch r.Status {
	case memory.Stopped:
		s.Halted = true
	case memory.Paused:
		s.spawn(path, n, r.Children)
		if n.Again {
			s.enqueue(path)
		}
	default:
		s.end(path, r.Status)
	}
}

// Wake has the node at or above a path visited again, as after an approval.
func (s *State) Wake(path string) {
	for s.Nodes[path] == nil && path != Root {
		path, _ = split(path)
	}
	if n := s.Nodes[path]; n != nil && n.Unmet == 0 {
		s.enqueue(path)
	}
}

// Outcome returns the status of a run that is over.
func (s *State) Outcome() memory.Status {
	switch {
	case s.Status != "":
		return s.Status
	case s.Halted:
		return memory.Stopped
	}
	return memory.Paused
}

func (s *State) enqueue(path string) {
	if n := s.Nodes[path]; n.Busy {
		n.Again = true
	} else {
		n.Busy, s.Ready = true, append(s.Ready, path)
	}
}

func (s *State) spawn(parent string, p *node, children []Child) {
	var fresh []Child
	for _, child := range children {
		path := logid.Child(parent, child.Name)
		if child.Again {
			delete(p.Ended, child.Name)
		}
		if _, ended := p.Ended[child.Name]; !ended && s.Nodes[path] == nil {
			s.Nodes[path] = &node{Unmet: len(child.Needs)}
			fresh = append(fresh, child)
		}
	}
	p.Open += len(fresh)
	for _, child := range fresh {
		path := logid.Child(parent, child.Name)
		for _, need := range child.Needs {
			n := s.Nodes[logid.Child(parent, need)]
			n.Dependants = append(n.Dependants, path)
		}
		if len(child.Needs) == 0 {
			s.enqueue(path)
		}
	}
}

func (s *State) end(path string, status memory.Status) {
	n := s.Nodes[path]
	delete(s.Nodes, path)
	if path == Root {
		s.Status = status
		return
	}
	for _, dependant := range n.Dependants {
		switch d := s.Nodes[dependant]; {
		case d == nil: // skipped for another of its needs
		case !status.Answered() && status != memory.Omitted:
			s.end(dependant, memory.Skipped)
		default:
			d.Unmet--
			if d.Unmet == 0 {
				s.enqueue(dependant)
			}
		}
	}
	parent, name := split(path)
	if p := s.Nodes[parent]; p != nil {
		if p.Ended == nil {
			p.Ended = map[string]memory.Status{}
		}
		p.Ended[name] = status
		p.Open--
		if p.Open == 0 {
			s.enqueue(parent)
		}
	}
}

func split(path string) (parent, name string) {
	at := strings.LastIndexByte(path, '/')
	return path[:max(at, 0)], path[at+1:]
}
