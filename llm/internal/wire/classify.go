package wire

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/llm"
)

// pattern matches a server's words, whatever their case and their line breaks.
func pattern(expr string) func() *regexp.Regexp { return lazy.Regexp(`(?is)` + expr) }

var (
	quotaText = pattern(`insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_(error|hard_limit)|` +
		`credit balance is too low|insufficient (balance|credits)|specified (workspace )?api usage limits|"quotaId":\s*"\w*PerDay`)
	dailyText = pattern(`\bper[ -]day\b`)
	authText  = pattern(`api key not valid|incorrect api key|invalid.api.key`)
	// permanentCode matches the codes with which Responses fails a request for what it holds.
	permanentCode = pattern(`^invalid_|image|_policy|^data_residency_mismatch$`)
	templateText  = pattern(`jinja|raise_exception|chat template|roles must alternate|system message must be|system role not supported`)
	retryText     = pattern(`(?:try again|retry) in ((?:[\d.]+(?:ms|s|m|h))+)`)
	htmlTitle     = pattern(`<title>(.*?)</title>`)
)

const highestStatus = 599

// statuses gives the status that an error inside a successful response stands for.
var statuses = map[string]int{
	"invalid_request_error": http.StatusBadRequest,
	"content_filter":        http.StatusBadRequest,
	"authentication_error":  http.StatusUnauthorized,
	"permission_error":      http.StatusForbidden,
	"not_found_error":       http.StatusNotFound,
	"model_not_found":       http.StatusNotFound,
	"request_too_large":     http.StatusRequestEntityTooLarge,
	"rate_limit_error":      http.StatusTooManyRequests,
	"rate_limit_exceeded":   http.StatusTooManyRequests,
	"too_many_requests":     http.StatusTooManyRequests,
	"validationException":   http.StatusBadRequest, // Bedrock
	"throttlingException":   http.StatusTooManyRequests,
	"slow_down":             http.StatusTooManyRequests,
}

// Failure classifies an error that arrived inside a successful response.
func Failure(report gjson.Result) *llm.Error {
	return classify(0, nil, []byte(report.Raw))
}

// Unavailable returns an error that is worth another attempt.
func Unavailable(format string, args ...any) *llm.Error {
	return &llm.Error{Kind: llm.ErrUnavailable, Message: fmt.Sprintf(format, args...)}
}

func rejected(format string, args ...any) *llm.Error {
	return &llm.Error{Kind: llm.ErrRejected, Message: fmt.Sprintf(format, args...)}
}

func classify(status int, header http.Header, body []byte) *llm.Error {
	body = body[:min(len(body), maxErrorBody)]
	report, message := readReport(body)
	code, kind := report.Get("code"), report.Get("type").Str
	e := &llm.Error{
		Status:  status,
		Code:    cmp.Or(code.Str, report.Get("metadata.error_type").Str, report.Get("status").Str, kind),
		Message: cmp.Or(message, http.StatusText(status)),
	}
	if status == 0 {
		status = cmp.Or(statuses[e.Code], statuses[kind], http.StatusInternalServerError)
		if permanentCode().MatchString(e.Code) {
			status = http.StatusBadRequest
		}
		if n := int(code.Int()); n >= http.StatusBadRequest && n <= highestStatus {
			status = n
		}
	}

	switch {
	case status < http.StatusBadRequest:
		target, _, _ := strings.Cut(header.Get("Location"), "?")
		e.Kind, e.Message = llm.ErrRejected, fmt.Sprintf("redirected to %q, which is not followed: make that the base URL if you trust it", target)
	case status == http.StatusPaymentRequired, quotaText().Match(body),
		status == http.StatusTooManyRequests && dailyText().MatchString(e.Message):
		e.Kind = llm.ErrQuota
	case readOverflow(e, status, report):
		e.Kind = llm.ErrOverflow
	case status == http.StatusTooManyRequests:
		e.Kind, e.RetryAfter = llm.ErrRateLimit, retryAfter(header, e.Message)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, authText().Match(body):
		e.Kind = llm.ErrAuth
	case status == http.StatusNotImplemented, templateText().MatchString(e.Message):
		e.Kind = llm.ErrRejected // Some servers report a template's refusal as their own fault.
	case ignoredToolChoice().MatchString(e.Message):
		e.Kind = llm.ErrRejected
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout, status == http.StatusConflict,
		e.Code == "tool_use_failed": // Groq: the model wrote a broken call, and may not next time.
		e.Kind, e.RetryAfter = llm.ErrUnavailable, retryAfter(header, e.Message)
	default:
		e.Kind = llm.ErrRejected
	}
	return e
}

// readReport finds the error object and its message in any of the shapes that
// servers use: wrapped or bare, in an array, a string, or no JSON at all.
func readReport(body []byte) (report gjson.Result, message string) {
	if !json.Valid(body) {
		if title := htmlTitle().FindSubmatch(body); title != nil {
			body = title[1]
		}
		return report, string(body)
	}
	report = gjson.ParseBytes(body)
	if report.IsArray() {
		report = report.Get("0")
	}
	inner := report.Get("error")
	if inner.IsObject() {
		report = inner
	}
	message = cmp.Or(report.Get("message").String(), inner.Str, report.Get("detail").String(), report.String())
	// A gateway keeps the real provider's words here.
	if upstream := report.Get("metadata.raw").String(); upstream != "" {
		message += ": " + upstream
	}
	return report, message
}

func retryAfter(header http.Header, message string) time.Duration {
	candidates := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		candidates = append(candidates, time.Until(date).String())
	}
	if stated := retryText().FindStringSubmatch(message); stated != nil {
		candidates = append(candidates, stated[1])
	}
	for _, text := range candidates {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, 0)
		}
	}
	return 0
}

// asError gives a failure of the connection its kind.
func asError(err error) *llm.Error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // Its text quotes the query, which may hold a key.
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return rejected("%v", err)
	}
	return Unavailable("%v", err)
}

// number returns the figure that one of expr's groups finds in text, or zero.
func number(expr *regexp.Regexp, text string) int {
	match := expr.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(cmp.Or(match[1:]...), ",", ""), 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
