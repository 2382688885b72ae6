package wire

import (
	"errors"
	"net"

	"github.com/agentteam/agentteam/llm"
)

// NoCredentials classifies the failure to get a cloud's credentials. Only a fault of the network may pass.
func NoCredentials(err error) *llm.Error {
	failure := &llm.Error{Kind: llm.ErrAuth, Message: "getting credentials: " + err.Error(), Unsent: true}
	if errors.As(err, new(*net.OpError)) {
		failure.Kind = llm.ErrUnavailable
	}
	return failure
}
