// Package builtin has ready-made tools that work in one folder: list_files,
// read_file and grep, which only read, and edit_file, write_file and shell, which
// need a person's approval for each call. With ask_user, a model asks its user a question.
package builtin

import (
	"slices"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/tools"
)

// Files returns list_files, read_file and grep. They see only the text files
// below dir that git does not ignore and whose names do not mark them as secret.
func Files(dir string) ([]tools.Tool, error) {
	return Named(dir, listName, readName, grepName)
}

// EditFile returns edit_file, which replaces exact text in a file below dir and leaves
// every other byte as it is. It refuses what [WriteFile] does, and needs approval.
func EditFile(dir string) (tools.Tool, error) { return one(dir, folder.editTool) }

// WriteFile returns write_file, which creates or replaces a file below dir in one step,
// and keeps its encoding and line ends. It refuses a file that the readers hide or that
// has changed since the agent read it, and needs approval.
func WriteFile(dir string) (tools.Tool, error) { return one(dir, folder.writeTool) }

// Shell returns shell, which runs a command in dir with a timeout and without
// this process's keys in its environment. A command is not confined to dir, so
// the tool needs approval.
func Shell(dir string) (tools.Tool, error) { return one(dir, folder.shellTool) }

const (
	listName  = "list_files"
	readName  = "read_file"
	grepName  = "grep"
	editName  = "edit_file"
	writeName = "write_file"
	shellName = "shell"
	askName   = "ask_user"
)

// Names returns the names that [Named] knows.
func Names() []string {
	return []string{listName, readName, grepName, editName, writeName, shellName, askName}
}

// Named returns the tools of those names, in that order and each once. Names
// ignore case, outer spaces and the difference between "-" and "_".
func Named(dir string, names ...string) ([]tools.Tool, error) {
	f, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	makers := map[string]func() tools.Tool{
		listName: f.listTool, readName: f.readTool, grepName: f.grepTool,
		editName: f.editTool, writeName: f.writeTool, shellName: f.shellTool, askName: AskUser,
	}
	var named []tools.Tool
	for _, given := range names {
		name := suggest.Normalize(given)
		if makers[name] == nil {
			return nil, suggest.Unknown("tool", given, Names())
		}
		if !slices.ContainsFunc(named, func(t tools.Tool) bool { return t.Name == name }) {
			named = append(named, makers[name]())
		}
	}
	return named, nil
}

func one(dir string, maker func(folder) tools.Tool) (tools.Tool, error) {
	f, err := newFolder(dir)
	if err != nil {
		return tools.Tool{}, err
	}
	return maker(f), nil
}
