package serve_test

import (
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/team/runs"
)

type openAPI struct {
	Paths      map[string]map[string]any
	Components struct {
		Schemas map[string]struct{ Properties map[string]any }
	}
}

func readOpenAPI(t *testing.T) (spec openAPI) {
	if err := yaml.Unmarshal(must(os.ReadFile("openapi.yaml")), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// documentedRoutes returns routes such as "GET /runs/{id}".
func documentedRoutes(t *testing.T) (routes []string) {
	for path, item := range readOpenAPI(t).Paths {
		for method := range item {
			if method != "parameters" {
				routes = append(routes, strings.ToUpper(method)+" "+path)
			}
		}
	}
	slices.Sort(routes)
	return routes
}

func TestTheOpenAPIFileHasEveryRouteAndField(t *testing.T) {
	c := servedShop(t, atOnce)
	c.expect(http.StatusOK, "GET /openapi.yaml", "")
	routes := []string{"POST /mcp"}
	for _, match := range regexp.MustCompile(`"((?:GET|POST|PUT|DELETE) /.*?)"`).FindAllSubmatch(must(os.ReadFile("routes.go")), -1) {
		routes = append(routes, string(match[1]))
	}
	slices.Sort(routes)
	if documented := documentedRoutes(t); !slices.Equal(documented, routes) {
		t.Errorf("it has the routes\n%q, not\n%q", documented, routes)
	}

	schemas := readOpenAPI(t).Components.Schemas
	for name, object := range map[string]any{
		"Run": runs.Summary{}, "Agent": runs.Agent{}, "Usage": runs.Usage{}, "Approval": runs.Approval{}, "Gap": runs.Gap{}, "Event": runs.Event{},
	} {
		var fields []string
		for field := range reflect.TypeOf(object).Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields = append(fields, key)
		}
		slices.Sort(fields)
		if documented := slices.Sorted(maps.Keys(schemas[name].Properties)); !slices.Equal(documented, fields) {
			t.Errorf("%s has the fields %q, not %q", name, documented, fields)
		}
	}
}
