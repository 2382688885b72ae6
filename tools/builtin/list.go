package builtin

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/tools"
)

type listArgs struct {
	Path    string `json:"path,omitempty" jsonschema:"folder to list; by default, all"`
	Pattern string `json:"pattern,omitempty" jsonschema:"glob, such as *.go or cmd/**"`
	Offset  int    `json:"offset,omitempty" jsonschema:"files to skip"`
}

func (f folder) listTool() tools.Tool {
	return fileTool(f, listName, "List text files at any depth, with their sizes in bytes.", list)
}

func list(ctx context.Context, t *tree, args listArgs) (tools.Result, error) {
	page, err := newListing(args.Offset)
	if err != nil {
		return tools.Result{}, err
	}
	files := survey{tree: t, path: args.Path, glob: args.Pattern, encoding: textenc.Default, newSurveyor: func() surveyor {
		return func(*textFile, *textReader) error { return nil }
	}}
	texts, err := files.run(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	page.total = len(texts)
	for _, file := range texts[min(args.Offset, len(texts)):] {
		if !page.add(fmt.Sprintf("%s\t%d", display(file.path), file.size)) {
			break
		}
	}
	page.note(files.skipped.notice("listed"))
	return tools.Result{Text: page.finish("files")}, nil
}
