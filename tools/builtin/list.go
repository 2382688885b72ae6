package builtin

import (
	"context"
	"fmt"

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

func list(ctx context.Context, t *tree, args listArgs) (string, error) {
	files, err := newListing(args.Offset)
	if err != nil {
		return "", err
	}
	err = t.eachText(ctx, args.Path, args.Pattern, func(name string, file *textFile) error {
		files.item(func() string { return fmt.Sprintf("%s\t%d", display(name), file.size) })
		return nil
	})
	if err != nil {
		return "", err
	}
	return files.finish("files", t.unread), nil
}
