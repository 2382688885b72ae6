// Package tracing records what agents do as OpenTelemetry spans, by version 1.41
// of the semantic conventions for generative AI.
//
// Each agent's work is an invoke_agent span within the caller's span, and holds a
// chat span for each model call and an execute_tool span for each tool call.
package tracing

import (
	"cmp"
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// Config configures tracing. The zero value records no content.
type Config struct {
	TracerProvider trace.TracerProvider // the global one by default

	// CaptureContent adds prompts, replies, arguments and results to the spans. They and
	// errors are redacted by the agent's own rules, even if it has turned redaction off.
	CaptureContent bool
}

// Attributes for which the conventions have no name.
const (
	stepKey    = attribute.Key("agentteam.step")
	summaryKey = attribute.Key("agentteam.summary")
	statusKey  = attribute.Key("agentteam.status")
	costKey    = attribute.Key("agentteam.cost_usd")
)

const maxErrorBytes = 500

// Hooks returns the hooks that make the spans, for an agent's or a team's config.
// Put them first to time the other hooks too, or last to see what those send.
func Hooks(cfg Config) agent.Hooks {
	if cfg.TracerProvider == nil {
		cfg.TracerProvider = otel.GetTracerProvider()
	}
	t := &tracer{
		Tracer:  cfg.TracerProvider.Tracer("github.com/agentteam/agentteam/agent/tracing", trace.WithSchemaURL(semconv.SchemaURL)),
		content: cfg.CaptureContent,
	}
	return agent.Hooks{Agent: t.agent, Model: t.model, Streams: true, Tool: t.tool}
}

type tracer struct {
	trace.Tracer
	content bool
}

// start begins a span that is named for an operation and its object.
func (t *tracer) start(ctx context.Context, kind trace.SpanKind, operation attribute.KeyValue, object string, log memory.LogID, more ...attribute.KeyValue) (context.Context, trace.Span) {
	return t.Start(ctx, operation.Value.AsString()+" "+object, trace.WithSpanKind(kind), trace.WithAttributes(more...),
		trace.WithAttributes(operation, semconv.GenAIConversationID(log.Run), semconv.GenAIAgentName(log.Agent)))
}

// agentSpanKey finds an agent's span from its model calls, past the spans of other hooks.
type agentSpanKey struct{}

func (t *tracer) agent(ctx context.Context, log memory.LogID, next agent.WorkFunc) error {
	ctx, span := t.start(ctx, trace.SpanKindInternal, semconv.GenAIOperationNameInvokeAgent, log.Agent, log, unknownProvider)
	defer span.End()
	result, err := next(context.WithValue(ctx, agentSpanKey{}, span))
	if result != nil {
		span.SetAttributes(statusKey.String(string(result.Status)))
	}
	fail(ctx, span, err)
	return err
}

func (t *tracer) model(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
	provider, server := describeEndpoint(call.Model.Endpoint)
	model := semconv.GenAIRequestModel(call.Model.Name)
	if agentSpan, ok := ctx.Value(agentSpanKey{}).(trace.Span); ok && !call.Summary {
		agentSpan.SetAttributes(provider, model) // only now is it known which model the agent is on
	}
	ctx, span := t.start(ctx, trace.SpanKindClient, semconv.GenAIOperationNameChat, call.Model.Name, call.Log, append(server,
		provider, model, semconv.GenAIRequestStream(!call.Model.NoStream), semconv.GenAIRequestMaxTokens(call.Request.MaxOutput),
		stepKey.Int(call.Step), summaryKey.Bool(call.Summary))...)
	defer span.End()
	if t.captures(span) {
		span.SetAttributes(semconv.GenAIInputMessagesKey.String(messages(ctx, "", call.Request.Messages...)))
	}
	resp, err := next(ctx, call)
	fail(ctx, span, err)
	if err != nil || resp == nil || resp.Message == nil {
		return resp, err
	}
	span.SetAttributes(semconv.GenAIResponseFinishReasons(finishReason(resp)))
	if usage := resp.Usage; usage != (llm.Usage{}) {
		span.SetAttributes(semconv.GenAIUsageInputTokens(usage.Input), semconv.GenAIUsageOutputTokens(usage.Output),
			semconv.GenAIUsageCacheReadInputTokens(usage.Cached), semconv.GenAIUsageCacheCreationInputTokens(usage.CacheWrite))
		if cost, known := resp.Bill.Cost(call.Model.Price, usage); known {
			span.SetAttributes(costKey.Float64(cost))
		}
	}
	if t.captures(span) {
		span.SetAttributes(semconv.GenAIOutputMessagesKey.String(messages(ctx, finishReason(resp), resp.Message)))
	}
	return resp, nil
}

func (t *tracer) tool(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
	ctx, span := t.start(ctx, trace.SpanKindInternal, semconv.GenAIOperationNameExecuteTool, call.Name, call.Log,
		semconv.GenAIToolName(call.Name), semconv.GenAIToolCallID(call.ID), semconv.GenAIToolType("function"), stepKey.Int(call.Step))
	defer span.End()
	if t.captures(span) {
		span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(excerpt(ctx, string(call.Arguments))))
	}
	result, err := next(ctx, call)
	fail(ctx, span, err)
	if err == nil && t.captures(span) {
		span.SetAttributes(semconv.GenAIToolCallResultKey.String(excerpt(ctx, result.Text)))
	}
	return result, err
}

func (t *tracer) captures(span trace.Span) bool { return t.content && span.IsRecording() }

// fail marks a span that ended in an error. Waiting for a result or an approval is none.
func fail(ctx context.Context, span trace.Span, err error) {
	if err != nil && !errors.Is(err, tools.ErrPending) && !errors.Is(err, agent.ErrPaused) {
		span.SetAttributes(errorType(err))
		span.SetStatus(codes.Error, plain.Opening(redact.FromContext(ctx).String(err.Error()), maxErrorBytes))
	}
}

// errorType names the errors that one would count or alert on.
func errorType(err error) attribute.KeyValue {
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		return semconv.ErrorTypeKey.String(limit.Limit + "_limit")
	}
	for _, kind := range []struct {
		err  error
		name string
	}{
		{llm.ErrOverflow, "overflow"}, {llm.ErrRateLimit, "rate_limit"}, {llm.ErrUnavailable, "unavailable"},
		{llm.ErrQuota, "quota"}, {llm.ErrAuth, "auth"}, {llm.ErrRejected, "rejected"},
		{agent.ErrStuck, "stuck"}, {agent.ErrNoAnswer, "no_answer"}, {agent.ErrDeadline, "timeout"},
		{tools.ErrTimeout, "timeout"}, {context.DeadlineExceeded, "timeout"}, {context.Canceled, "cancelled"},
	} {
		if errors.Is(err, kind.err) {
			return semconv.ErrorTypeKey.String(kind.name)
		}
	}
	return semconv.ErrorTypeOther
}

// finishReason returns the conventions' word for why a reply ended, or else the provider's own.
func finishReason(resp *llm.Response) string {
	switch stop := cmp.Or(llm.StopFor(string(resp.Stop)), llm.StopEnd); {
	case stop == llm.StopRefusal:
		return "content_filter"
	case stop != llm.StopEnd:
		return string(stop)
	case len(resp.Message.Calls) > 0:
		return "tool_call"
	}
	return "stop"
}
