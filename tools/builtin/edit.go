package builtin

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/tools"
)

const (
	maxEdits    = 100 // each one copies the file
	linesToName = 10  // of the matches of one edit
)

type editArgs struct {
	Path       string  `json:"path"`
	Old        *string `json:"old,omitempty" jsonschema:"exact text, without line numbers, that occurs once"`
	New        *string `json:"new,omitempty"`
	ReplaceAll bool    `json:"replace_all,omitempty" jsonschema:"replace old wherever it occurs"`
	Edits      []edit  `json:"edits,omitempty" jsonschema:"instead of old and new: several, made in order, all or none"`
	Encoding   string  `json:"encoding,omitempty" jsonschema:"if not UTF-8"`
}

type edit struct {
	Old        string `json:"old"`
	New        string `json:"new"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func (f folder) editTool() tools.Tool {
	tool := writerTool(f, editName, "Change part of a text file: replace old with new.", planEdit)
	tool.Idempotent = false // new may hold old
	return tool
}

// edits returns the edits in either form. Some models fill every field, so an empty one counts as absent.
func (args editArgs) edits() ([]edit, error) {
	filled := func(text *string) bool { return text != nil && *text != "" }
	switch {
	case len(args.Edits) > maxEdits:
		return nil, fmt.Errorf("one call may make %d edits", maxEdits)
	case len(args.Edits) > 0 && (filled(args.Old) || filled(args.New) || args.ReplaceAll):
		return nil, errors.New("with edits, put old, new and replace_all inside each edit and not beside them")
	case len(args.Edits) > 0:
		return args.Edits, nil
	case args.Old == nil || args.New == nil:
		return nil, errors.New(`give both old and new, or give edits; to delete old, give "" as new`)
	}
	return []edit{{*args.Old, *args.New, args.ReplaceAll}}, nil
}

func planEdit(ctx context.Context, t *tree, args editArgs) (*change, error) {
	edits, err := args.edits()
	if err != nil {
		return nil, err
	}
	c, seen, err := t.begin(ctx, args.Path, args.Encoding)
	switch {
	case err != nil:
	case c.info == nil:
		err = t.notFound(c.path)
	case c.isStale(seen):
		err = errChanged
	default:
		err = c.apply(edits)
	}
	if err != nil {
		return nil, pathError(args.Path, err)
	}
	return c, nil
}

func (c *change) apply(edits []edit) error {
	c.after = c.before
	var places []string
	for i, e := range edits {
		e.Old, _ = splitEnds(e.Old)
		starts, err := e.find(c.after.text)
		if err != nil && len(edits) > 1 {
			return fmt.Errorf("no edit was made, because of edit %d: %w", i+1, err)
		}
		if err != nil {
			return err
		}
		places = append(places, nameLines(c.after.text, starts))
		c.after = c.after.replace(starts, e.Old, e.New)
	}
	c.summary = fmt.Sprintf("Edited %s at %s.", display(c.path), strings.Join(places, ", then "))
	return nil
}

// find returns the offsets in text at which the edit applies.
func (e edit) find(text string) (starts []int, err error) {
	switch {
	case e.Old == "" && text == "":
		return []int{0}, nil
	case e.Old == "":
		return nil, errors.New("old is empty; to insert text, give a neighbouring line as old and repeat it in new")
	case e.Old == e.New:
		return nil, errors.New("old and new are the same")
	}
	for from := 0; ; {
		at := strings.Index(text[from:], e.Old)
		if at < 0 {
			break
		}
		starts = append(starts, from+at)
		from += at + len(e.Old)
	}
	switch {
	case len(starts) == 0:
		return nil, missError(text, e.Old)
	case e.ReplaceAll && len(text)+len(starts)*(len(e.New)-len(e.Old)) > maxWriteBytes:
		return nil, fmt.Errorf("the edit would make it over %d MiB", maxWriteBytes>>20)
	case e.ReplaceAll:
		return starts, nil
	case len(starts) > 1:
		return nil, fmt.Errorf("old occurs %d times, at %s; add neighbouring text to pick one, or set replace_all", len(starts), nameLines(text, starts))
	case strings.Contains(text[starts[0]+1:], e.Old):
		return nil, fmt.Errorf("old occurs more than once, overlapping itself, from %s; add neighbouring text to pick one", nameLines(text, starts))
	}
	return starts, nil
}

// nameLines words the lines that offsets fall on, as in "lines 3, 8".
func nameLines(text string, offsets []int) string {
	var numbers []string
	line, done := 1, 0
	for _, offset := range offsets[:min(len(offsets), linesToName)] {
		line += strings.Count(text[done:offset], "\n")
		numbers, done = append(numbers, strconv.Itoa(line)), offset
	}
	switch list := strings.Join(numbers, ", "); {
	case len(offsets) == 1:
		return "line " + list
	case len(offsets) > linesToName:
		return fmt.Sprintf("lines %s and %d more places", list, len(offsets)-linesToName)
	default:
		return "lines " + list
	}
}
