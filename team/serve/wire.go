package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/textenc"
)

// readJSON reads a request's body, which must be one object with no field that T lacks.
func readJSON[T any](r *http.Request) (T, error) {
	var body T
	data, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, err
	}
	if err != nil {
		return body, badRequest("the body could not be read to its end")
	}
	if !utf8.Valid(data) {
		return body, badRequest("the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte(textenc.Mark))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, badJSON(reflect.TypeFor[T](), err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return body, badRequest("the body goes on after its JSON object")
	}
	return body, nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left cannot be told
}

// writeTimeout is how long a client may leave a write unread before it is dropped.
const writeTimeout = 30 * time.Second

// An impatientWriter bounds each write, where a server's own timeout would bound a whole stream.
type impatientWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func impatient(w http.ResponseWriter) impatientWriter {
	return impatientWriter{w, http.NewResponseController(w)}
}

// bound sets a deadline, unless a wrapper of the program's hides the connection.
func (w impatientWriter) bound() (lift func()) {
	_ = w.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	return func() { _ = w.control.SetWriteDeadline(time.Time{}) }
}

func (w impatientWriter) Write(data []byte) (int, error) {
	defer w.bound()()
	return w.ResponseWriter.Write(data)
}

func (w impatientWriter) FlushError() error {
	defer w.bound()()
	return w.control.Flush()
}

func (w impatientWriter) Flush() { _ = w.FlushError() }

func (w impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
