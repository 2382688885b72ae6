package tracing

import (
	"net/url"
	"path"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
)

var unknownProvider = semconv.GenAIProviderNameKey.String("unknown")

// wellKnown lists the hosts of the providers that the conventions have a name for.
var wellKnown = []struct {
	host string // a pattern of [path.Match]
	name attribute.KeyValue
}{
	{"api.openai.com", semconv.GenAIProviderNameOpenAI},
	{"*.api.openai.com", semconv.GenAIProviderNameOpenAI},
	{"api.anthropic.com", semconv.GenAIProviderNameAnthropic},
	{"*.openai.azure.*", semconv.GenAIProviderNameAzureAIOpenAI},
	{"*.cognitiveservices.azure.com", semconv.GenAIProviderNameAzureAIOpenAI},
	{"*.ai.azure.com", semconv.GenAIProviderNameAzureAIInference},
	{"bedrock-*.amazonaws.com", semconv.GenAIProviderNameAWSBedrock},
	{"bedrock-*.api.aws", semconv.GenAIProviderNameAWSBedrock},
	{"*aiplatform*.googleapis.com", semconv.GenAIProviderNameGCPVertexAI},
	{"generativelanguage.googleapis.com", semconv.GenAIProviderNameGCPGemini},
	{"api.cohere.*", semconv.GenAIProviderNameCohere},
	{"api.deepseek.com", semconv.GenAIProviderNameDeepseek},
	{"api.groq.com", semconv.GenAIProviderNameGroq},
	{"*.mistral.ai", semconv.GenAIProviderNameMistralAI},
	{"api.perplexity.ai", semconv.GenAIProviderNamePerplexity},
	{"*api.x.ai", semconv.GenAIProviderNameXAI},
	{"*.ml.cloud.ibm.com", semconv.GenAIProviderNameIBMWatsonxAI},
}

// describeEndpoint returns an endpoint's provider, and its address and port. A
// provider that is not well known goes by its host.
func describeEndpoint(endpoint string) (provider attribute.KeyValue, server []attribute.KeyValue) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" {
		return unknownProvider, nil
	}
	host := strings.ToLower(u.Hostname())
	port, err := strconv.Atoi(u.Port())
	if err != nil {
		port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	}
	server = []attribute.KeyValue{semconv.ServerAddress(host), semconv.ServerPort(port)}
	for _, known := range wellKnown {
		if matches, _ := path.Match(known.host, host); matches {
			return known.name, server
		}
	}
	return semconv.GenAIProviderNameKey.String(host), server
}
