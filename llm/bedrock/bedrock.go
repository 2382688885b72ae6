// Package bedrock talks to Claude on Amazon Bedrock.
package bedrock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	sdk "github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// keyVar holds a Bedrock API key. The SDK prefers it to all other credentials.
const keyVar = "AWS_BEARER_TOKEN_BEDROCK"

var regionName = regexp.MustCompile(`^[a-z0-9-]+$`)

// New returns a model in the region of account, such as that of
// config.LoadDefaultConfig. It makes no request.
//
// cfg.Model is Bedrock's id of a model or an inference profile, such as
// "global.anthropic.claude-sonnet-5-5". Requests carry the Bedrock API key in
// AWS_BEARER_TOKEN_BEDROCK or cfg.APIKey, or else are signed with the account's credentials.
func New(account aws.Config, cfg anthropic.Config) (*anthropic.Model, error) {
	key, envKey := cfg.APIKey.Reveal(), os.Getenv(keyVar)
	switch {
	case !regionName.MatchString(account.Region):
		return nil, fmt.Errorf("bedrock: the region is %q, and must be one such as us-east-1", account.Region)
	case envKey != "" && envKey != key && (key != "" || cfg.BaseURL != ""):
		return nil, errors.New("bedrock: " + keyVar + " is set, and would be sent in place of your key or to your base URL: unset it, or give it as APIKey")
	case key != "":
		account.Credentials, account.BearerAuthTokenProvider = nil, sdk.NewStaticBearerTokenProvider(key)
	case account.Credentials != nil:
		account.Credentials = classified{account.Credentials}
	case envKey == "" && account.BearerAuthTokenProvider == nil:
		return nil, fmt.Errorf("bedrock: %w: give AWS credentials, or set %s", llm.ErrNoKey, keyVar)
	}
	cfg.APIKey = llm.Secret{}
	cfg.BaseURL = cmp.Or(cfg.BaseURL, "https://bedrock-runtime."+account.Region+".amazonaws.com")
	return anthropic.NewOnCloud(sdk.WithConfig(account), cfg)
}

// classified keeps a login that has expired from being retried as an outage.
type classified struct{ aws.CredentialsProvider }

func (c classified) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return credentials, wire.NoCredentials(err)
	}
	return credentials, nil
}
