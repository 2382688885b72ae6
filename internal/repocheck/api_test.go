package repocheck_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestThePublicAPINamesNoInternalType(t *testing.T) {
	notForPrograms := []string{"memory/episodic", "policy/gate", "team/history"} // as their doc comments say
	for pkg := range listPackages(t, ".Imports") {
		if floorOf(pkg) == "cmd" || slices.Contains(strings.Split(pkg, "/"), "internal") || slices.Contains(notForPrograms, pkg) {
			continue
		}
		names, _ := filepath.Glob(filepath.Join("../..", pkg, "*.go")) // the pattern is valid
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for _, used := range internalTypesIn(file) {
				t.Errorf("the API in %s names %s", name, used)
			}
		}
	}
}

// internalTypesIn returns the types of internal packages that a file's exported declarations name.
func internalTypesIn(file *ast.File) (used []string) {
	internal := map[string]bool{}
	for _, imported := range file.Imports {
		if pkg := strings.Trim(imported.Path.Value, `"`); strings.Contains(pkg, "/internal/") {
			internal[path.Base(pkg)] = true
		}
	}
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			node.Body = nil
			return node.Recv == nil || hasExportedReceiver(node)
		case *ast.TypeSpec:
			return !node.Assign.IsValid() // an alias is how a user names it
		case *ast.ValueSpec:
			node.Values = nil // an error may be declared elsewhere
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok && internal[pkg.Name] {
				used = append(used, pkg.Name+"."+node.Sel.Name)
			}
		}
		return true
	})
	return used
}

func hasExportedReceiver(method *ast.FuncDecl) bool {
	for node := range ast.Preorder(method.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}
