package wire

import (
	"encoding/json"
	"strings"
	"testing"
)

// What passes the check is later handed to encoding/json, which must take it.
func FuzzIsValidJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null,"\u00e9\n"]}`, `-`, `[-]`, `01`, `1.`, `[1,]`, `{"a":1,}`, "\"\t\"", `"\x"`, `{} {}`, "\"\xff\"", ``,
		strings.Repeat("[", maxDepth/2) + strings.Repeat("]", maxDepth/2),
		strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, want := isValidJSON(data), json.Valid(data); got != want {
			t.Errorf("%.100q: got %v, want %v", data, got, want)
		}
	})
}
