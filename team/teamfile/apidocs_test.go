package teamfile

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// apiDocs are the comments of the Go API's fields, by package, struct and name, and the values of its named texts.
type apiDocs struct{ comments, constants map[string]string }

func readAPIDocs(t *testing.T, dirs ...string) apiDocs {
	t.Helper()
	api := apiDocs{map[string]string{}, map[string]string{}}
	for _, dir := range dirs {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.go")) // the pattern is valid
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				api.read(file.Name.Name, node)
			}
		}
	}
	return api
}

func (api apiDocs) read(pkg string, node ast.Node) {
	switch node := node.(type) {
	case *ast.ValueSpec:
		for i, value := range node.Values {
			if text, ok := value.(*ast.BasicLit); ok {
				api.constants[node.Names[i].Name] = strings.Trim(text.Value, `"`)
			}
		}
	case *ast.TypeSpec:
		if declared, ok := node.Type.(*ast.StructType); ok {
			for _, f := range declared.Fields.List {
				for _, name := range f.Names {
					api.comments[pkg+"."+node.Name.Name+"."+name.Name] = f.Doc.Text() + f.Comment.Text()
				}
			}
		}
	}
}

var goName = regexp.MustCompile(`\[?\b[A-Z]\w+\]?`)

// describe returns the description of a field, with the format's words in the place of Go's.
func (api apiDocs) describe(f field) string {
	if f.owner == nil {
		return f.Tag.Get("doc")
	}
	comment := strings.Join(strings.Fields(api.comments[f.owner.String()+"."+f.Name]), " ")
	return goName.ReplaceAllStringFunc(comment, func(word string) string {
		name := strings.Trim(word, "[]")
		for _, sibling := range fieldsOf(f.owner) {
			if sibling.Name == name {
				return sibling.key
			}
		}
		return cmp.Or(api.constants[name], name)
	})
}
