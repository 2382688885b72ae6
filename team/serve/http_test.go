package serve_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

func TestARunFromItsStartToItsDeletion(t *testing.T) {
	c := servedShop(t, atOnce)
	id := c.start("refund order-7")
	c.until(id, runs.RunPaused)
	paused := c.get(id)
	if paused.Status != memory.Paused || len(paused.Approvals) != 1 || paused.Team != "shop" {
		t.Fatalf("the run is %+v", paused)
	}
	key := paused.Approvals[0].Key
	c.expect(http.StatusBadRequest, "POST /runs/"+id+"/decisions", fmt.Sprintf(`{"key":%q}`, key))
	c.expect(http.StatusConflict, "POST /runs/"+id+"/decisions", `{"key":"clerk@7.1","approve":true}`)
	c.expect(http.StatusAccepted, "POST /runs/"+id+"/decisions", fmt.Sprintf(`{"key":%q,"approve":false,"reason":"too much"}`, key))

	// The tools' results look like events, and the stream ends only with the run.
	events := c.until(id, "")
	if end := last(events); end.Kind != team.RunFinished || end.Number != len(events) || !strings.HasSuffix(end.Output, "too much") {
		t.Errorf("the last of %d events is %+v", len(events), end)
	}
	if done := c.get(id); done.Status != memory.Done || done.Output != last(events).Output || done.Usage.Input == 0 {
		t.Errorf("the run is %+v", done)
	}
	var rest []runs.Event
	for e, err := range c.events(id, 5) {
		rest = append(rest, must(e, err))
	}
	if !reflect.DeepEqual(rest, events[5:]) {
		t.Errorf("after event 5 come %+v", rest)
	}
	if text := c.expect(http.StatusOK, "GET /runs/"+id+"/events", ""); strings.Contains(text, shop.Secret) || strings.Contains(text, "\r") {
		t.Errorf("the stream is %q", text)
	}
	c.expect(http.StatusNoContent, "GET /runs/"+id+"/events?after=1", "", "Last-Event-ID", strconv.Itoa(len(events)))
	for _, query := range []string{"after=-1", "after=x", "after=9999", "live=perhaps"} {
		c.expect(http.StatusBadRequest, "GET /runs/"+id+"/events?"+query, "")
	}
	c.expect(http.StatusNoContent, "DELETE /runs/"+id, "")
	c.expect(http.StatusNotFound, "GET /runs/"+id, "")
}

func TestACancelledRunCanBeResumed(t *testing.T) {
	c := servedShop(t, atOnce)
	id := c.start("refund order-7")
	c.until(id, runs.RunPaused)
	c.expect(http.StatusAccepted, "POST /runs/"+id+"/cancel", "")
	if end := last(c.until(id, "")); end.Status != memory.Partial || !strings.Contains(end.Error, "cancelled") {
		t.Errorf("it ends with %+v", end)
	}
	c.expect(http.StatusAccepted, "POST /runs/"+id+"/resume", "")
	for e := range c.events(id, len(c.until(id, team.RunFinished))) {
		if e.Kind == runs.RunPaused {
			c.expect(http.StatusAccepted, "POST /runs/"+id+"/decisions", `{"key":"clerk@1.1","approve":true}`)
		}
	}
	if run := c.get(id); run.Status != memory.Done {
		t.Errorf("the run is %+v", run)
	}
}

func TestBadBodiesAreRefusedWithTheirCause(t *testing.T) {
	c := servedShop(t, atOnce)
	for body, cause := range map[string]string{
		``: "JSON", `order-7`: "JSON", `{"task":7}`: "task", `{"tsak":"x"}`: "tsak", `{"task":" "}`: "give a task",
		`{"task":"a"}{"task":"b"}`: "goes on", "{\"task\":\"caf\xe9\"}": "UTF-8", `{"task":"a","scope":"ann"}`: "scope",
		`{"task":"a","files":[{"data":"aGk="}]}`: "not a PDF", `{"task":"a","labels":{"a=b":"c"}}`: "label",
		`{"images":[{"media_type":"image/png"}]}`: "image is empty",
	} {
		if text := c.expect(http.StatusBadRequest, "POST /runs", body); !strings.Contains(text, cause) {
			t.Errorf("%q is refused with %s", body, text)
		}
	}
	c.expect(http.StatusAccepted, "POST /runs", "\ufeff{\"task\": \"order-7\"}\r\n")
}

func (c client) refusal(status int, route, body string) string {
	c.Helper()
	return decode[map[string]string](c.expect(status, route, body))["error"]
}

func TestUnknownRoutesAndMethodsAreRefusedInJSON(t *testing.T) {
	c := servedShop(t, atOnce)
	for _, route := range []string{"GET /", "GET /run", "POST /runs/", "GET /runs/7/nothing"} {
		if text := c.refusal(http.StatusNotFound, route, ""); !strings.Contains(text, "no such route") {
			t.Errorf("%s is refused with %q", route, text)
		}
	}
	for route, allowed := range map[string]string{
		"PUT /runs": "GET, HEAD, POST", "GET /runs/7/cancel": "POST", "GET /a2a": "POST", "PUT /mcp": "DELETE, GET, HEAD, POST",
	} {
		if text := c.refusal(http.StatusMethodNotAllowed, route, ""); text != "this route takes only "+allowed {
			t.Errorf("%s is refused with %q", route, text)
		}
	}
}

func TestAFieldOfTheWrongTypeIsNamedWithWhatItMustBe(t *testing.T) {
	c := servedShop(t, atOnce)
	run := "POST /runs/" + c.start("order-7")
	for _, bad := range []struct{ route, body, want string }{
		{"POST /runs", `[]`, `the body must be a JSON object`},
		{"POST /runs", `{"Task":7}`, `"task" must be a string`},
		{"POST /runs", `{"labels":{"a":1}}`, `"labels" must be an object in which each value is a string`},
		{"POST /runs", `{"images":["a"]}`, `"images" must be an array in which each item is an object`},
		{"POST /runs", `{"files":[{"data":7}]}`, `"files.data" must be a string in standard base64`},
		{"POST /runs", `{"files":[{"data":"?"}]}`, `the "data" of an image or a file must be a string in standard base64`},
		{run + "/decisions", `{"approve":"yes"}`, `"approve" must be true or false`},
		{run + "/answers", `{"number":1.5}`, `"number" must be a whole number`},
	} {
		if text := c.refusal(http.StatusBadRequest, bad.route, bad.body); text != bad.want {
			t.Errorf("%s is refused with %s", bad.body, text)
		}
	}
}

func TestOnlyAPictureIsTakenAsAnImage(t *testing.T) {
	c := servedShop(t, atOnce)
	with := func(data string) string {
		return fmt.Sprintf(`{"task":"order-7","images":[{"media_type":"image/png","data":%q}]}`, base64.StdEncoding.EncodeToString([]byte(data)))
	}
	for _, data := range []string{"hello", "%PDF-1.7", "<svg/>", "GIF89a", "\x89PNG\r\n\x1a\n and then only words"} {
		for _, route := range []string{"POST /runs", "POST /sessions/chat/turns"} {
			if text := c.refusal(http.StatusBadRequest, route, with(data)); !strings.Contains(text, "image 1 is damaged, or is not PNG") {
				t.Errorf("%q is refused with %q", data, text)
			}
		}
	}
	var files [3]bytes.Buffer
	dot := image.NewGray(image.Rect(0, 0, 1, 1))
	if err := errors.Join(png.Encode(&files[0], dot), jpeg.Encode(&files[1], dot, nil), gif.Encode(&files[2], dot, nil)); err != nil {
		t.Fatal(err)
	}
	for i := range files {
		c.expect(http.StatusAccepted, "POST /runs", with(files[i].String()))
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	c := served(t, shop.Config(memory.NewInMemory(), never), runs.Config{MaxRuns: 1}, serve.Config{MaxBody: 100, MaxWatchers: 1})
	c.expect(http.StatusRequestEntityTooLarge, "POST /runs", `{"task":"`+strings.Repeat("a", 100)+`"}`)
	id := c.start("order-7")
	c.expect(http.StatusTooManyRequests, "POST /runs", `{"task":"order-8"}`)
	for range c.events(id, 0) {
		c.expect(http.StatusTooManyRequests, "GET /runs/"+id+"/events", "")
		break
	}
	c.expect(http.StatusConflict, "DELETE /runs/"+id, "")
	if run := c.get(id); run.Status != memory.Running {
		t.Errorf("after its watcher has left, the run is %s", run.Status)
	}
}

func TestARefusalDoesNotSayWhereTheStoreIs(t *testing.T) {
	t.Parallel()
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "private.db")))
	t.Cleanup(func() { _ = store.Close() })
	c := served(t, shop.Config(store, never), runs.Config{}, serve.Config{})
	text := c.expect(http.StatusConflict, "DELETE /runs/"+c.start("order-7"), "")
	if strings.Contains(text, "private.db") || !strings.Contains(text, "in progress") {
		t.Errorf("it is refused with %s", text)
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	t.Parallel()
	for _, token := range []string{"sesame", ""} {
		c := served(t, shop.Config(memory.NewInMemory(), atOnce), runs.Config{}, serve.Config{Auth: serve.Bearer(token, serve.Caller{})})
		for _, route := range documentedRoutes(c.T) {
			for _, wrong := range []string{"", "sesam", " "} {
				c.as(wrong).expect(http.StatusUnauthorized, route, `{"task":"order-7"}`)
			}
		}
		if token != "" {
			c.as(token).start("order-7")
		}
	}
}

func TestAnotherSiteCannotUseABrowsersCookies(t *testing.T) {
	t.Parallel()
	signedIn := func(*http.Request) (serve.Caller, error) { return serve.Caller{}, nil }
	c := served(t, shop.Config(memory.NewInMemory(), atOnce), runs.Config{}, serve.Config{Auth: signedIn}).as("")
	c.expect(http.StatusForbidden, "POST /runs", `{"task":"order-7"}`, "Sec-Fetch-Site", "cross-site")
	c.expect(http.StatusAccepted, "POST /runs", `{"task":"order-7"}`, "Sec-Fetch-Site", "same-origin")
}

type page struct {
	Runs []runs.Summary
	Next string
}

func TestRunsAreListedInPagesAndByLabel(t *testing.T) {
	c := servedShop(t, atOnce)
	var ids []string
	for i := range 5 {
		body := fmt.Sprintf(`{"task":"order-%d","labels":{"odd":"%t"}}`, i, i%2 == 1)
		ids = append(ids, decode[runs.Summary](c.expect(http.StatusAccepted, "POST /runs", body)).RunID)
		c.until(ids[i], agent.Started)
	}
	first := decode[page](c.expect(http.StatusOK, "GET /runs?label=odd=false&limit=2", ""))
	second := decode[page](c.expect(http.StatusOK, "GET /runs?label=odd=false&limit=2&after="+first.Next, ""))
	var listed []string
	for _, run := range append(first.Runs, second.Runs...) {
		listed = append(listed, run.RunID)
	}
	if want := []string{ids[4], ids[2], ids[0]}; !reflect.DeepEqual(listed, want) || second.Next != "" {
		t.Errorf("listed %v, not %v, and then %q", listed, want, second.Next)
	}
	for _, query := range []string{"limit=0", "limit=201", "after=x", "label=odd"} {
		c.expect(http.StatusBadRequest, "GET /runs?"+query, "")
	}
}
