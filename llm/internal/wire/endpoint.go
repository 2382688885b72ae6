package wire

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/agentteam/agentteam/llm"
)

const (
	maxErrorBody = 256 << 10
	maxErrorText = 2000
	// shortestKey tells a key from a placeholder, which would be found inside ordinary words.
	shortestKey = 5
)

// A Vendor says where a provider lives and which variables configure it.
type Vendor struct {
	URL        string
	URLVar     string
	KeyVar     string
	TokenVar   string            // a bearer token that may stand in for the key
	HeadersVar string            // lines of "Name: value"
	HeaderVars map[string]string // header name to variable

	// Locate completes a base URL's path, and returns the header that carries
	// the key there. None means a bearer token.
	Locate func(*url.URL) (keyHeader string)
}

// Access is the part of an adapter's configuration that says where requests go.
type Access struct {
	BaseURL string
	APIKey  llm.Secret
	Headers map[string]llm.Secret
	Client  *http.Client
}

// An Endpoint is a server and the credentials that it may be given. It is the
// SDKs' HTTP client, so that they never hold a key.
type Endpoint struct {
	URL    *url.URL // without a query; the path ends in a slash
	Vendor bool     // the provider's own server

	headers map[string]llm.Secret
	query   llm.Secret
	secrets []llm.Secret // what must not appear in an error
	client  *http.Client
}

// NewEndpoint applies the key rule: the environment's credentials go to the
// environment's base URL or the vendor's, and never to a URL named in a.
func NewEndpoint(v Vendor, a Access) (*Endpoint, error) {
	named := a.BaseURL != ""
	u, err := url.Parse(strings.TrimSpace(cmp.Or(a.BaseURL, os.Getenv(v.URLVar), v.URL)))
	source := v.URLVar
	if named {
		source = "the base URL"
	}
	// The URL is not quoted, since it may hold a key.
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%s must be an http or https URL, such as http://localhost:8080/v1", source)
	}
	if u.User != nil {
		return nil, fmt.Errorf("%s holds a user name or password: give it as the API key or as a header", source)
	}

	e := &Endpoint{
		Vendor:  isVendor(u, v.URL),
		headers: map[string]llm.Secret{},
		query:   llm.NewSecret(u.RawQuery),
		client:  newClient(a.Client),
	}
	if e.Vendor && u.Scheme != "https" {
		return nil, fmt.Errorf("%s must use https for %s", source, u.Host)
	}
	for _, values := range u.Query() {
		e.secrets = append(e.secrets, llm.NewSecret(values[0]))
	}
	e.URL = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}
	keyHeader := v.Locate(e.URL)
	e.URL.Path += "/"

	key := a.APIKey.Reveal()
	if !named {
		key = cmp.Or(key, os.Getenv(v.KeyVar))
		if key == "" && v.TokenVar != "" {
			key, keyHeader = os.Getenv(v.TokenVar), ""
		}
	}
	key = strings.TrimSpace(key)
	switch {
	case key != "" && keyHeader != "":
		e.setHeader(keyHeader, key)
	case key != "":
		e.setHeader("Authorization", "Bearer "+key)
	case e.Vendor && named:
		return nil, fmt.Errorf("%w for %s: give one with the base URL, or name no base URL and set %s", llm.ErrNoKey, u.Host, v.KeyVar)
	case e.Vendor:
		return nil, fmt.Errorf("%w: set %s, or name the base URL of a server that needs none", llm.ErrNoKey, v.KeyVar)
	}
	if !named {
		e.inheritHeaders(v)
	}
	for name, value := range a.Headers {
		e.setHeader(name, value.Reveal())
	}
	for name, value := range e.headers {
		if strings.ContainsFunc(value.Reveal(), unicode.IsControl) {
			return nil, fmt.Errorf("the value for the %s header holds a control character", name)
		}
	}
	return e, nil
}

// isVendor also accepts the vendor's regional hosts, such as eu.api.openai.com.
func isVendor(u *url.URL, vendorURL string) bool {
	vendor, err := url.Parse(vendorURL)
	return err == nil && strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+vendor.Host)
}

func (e *Endpoint) inheritHeaders(v Vendor) {
	for name, variable := range v.HeaderVars {
		e.setHeader(name, os.Getenv(variable))
	}
	for line := range strings.Lines(os.Getenv(v.HeadersVar)) {
		name, value, _ := strings.Cut(line, ":")
		e.setHeader(name, value)
	}
}

func (e *Endpoint) setHeader(name, value string) {
	value = strings.TrimSpace(value)
	if value != "" {
		e.headers[http.CanonicalHeaderKey(strings.TrimSpace(name))] = llm.NewSecret(value)
		e.secrets = append(e.secrets, llm.NewSecret(strings.TrimPrefix(value, "Bearer ")))
	}
}

// Send is the [Sender] that needs no vendor's client.
func (e *Endpoint) Send(ctx context.Context, method, path string, body *Body) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, e.URL.String()+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	return body.Attach(req, e.Do)
}

// Do sends req with the endpoint's credentials. Any status but success is an [*llm.Error].
func (e *Endpoint) Do(req *http.Request) (*http.Response, error) {
	for name, value := range e.headers {
		req.Header[name] = []string{value.Reveal()}
	}
	req.URL.RawQuery = strings.Trim(e.query.Reveal()+"&"+req.URL.RawQuery, "&")

	res, err := e.roundTrip(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode < http.StatusMultipleChoices {
		return res, nil
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // The status says enough without it.
	return nil, classify(res.StatusCode, res.Header, body)
}

// roundTrip takes a second connection if a kept one turns out to be dead. llama.cpp
// closes each just after a stream, without notice, and a quick step races with that.
func (e *Endpoint) roundTrip(req *http.Request) (*http.Response, error) {
	var reused atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) }}
	res, err := e.client.Do(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err == nil || !reused.Load() || req.GetBody == nil || req.Context().Err() != nil || os.IsTimeout(err) {
		return res, err
	}
	req.Body, err = req.GetBody()
	if err != nil {
		return nil, err
	}
	return e.client.Do(req)
}

// maskedKey matches the partly starred key that providers quote in a 401.
var maskedKey = regexp.MustCompile(`[\w-]*\*{4,}[\w-]*`)

// scrub makes a server's words fit to show: no credentials, no terminal
// controls, and a bounded length.
func (e *Endpoint) scrub(text string) string {
	for _, secret := range e.secrets {
		if value := secret.Reveal(); len(value) >= shortestKey {
			text = strings.ReplaceAll(text, value, secret.String())
		}
	}
	text = maskedKey.ReplaceAllLiteralString(text, llm.Secret{}.String())
	if len(text) > maxErrorText {
		text = text[:maxErrorText] + "…"
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "")
}
