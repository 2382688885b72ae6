package anthropic

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// A claude is what a model's name tells of it, as of January 2027. For any other
// model it is zero, and nothing is known.
type claude struct {
	family  string
	version int // 405 for 4.5
}

// Versions, as [claude] numbers them.
const (
	claude41 = 401
	claude46 = 406
	claude47 = 407
	claude5  = 500
	claude55 = 505
)

// claudeName finds the name within a cloud's or a gateway's. A date is no minor version.
var claudeName = regexp.MustCompile(`claude-([a-z]+)-(\d)(?:[-.](\d)\b)?`)

func claudeOf(model string) claude {
	match := claudeName.FindStringSubmatch(strings.ToLower(model))
	if match == nil {
		return claude{}
	}
	major, _ := strconv.Atoi(match[2])
	minor, _ := strconv.Atoi(match[3]) // If it is absent, it is zero.
	return claude{match[1], major*100 + minor}
}

// needsBudget reports whether it thinks within a number of tokens, and knows no effort.
func (c claude) needsBudget() bool { return c.version > 0 && c.version < claude46 }

func (c claude) takesSampling() bool { return c.version < claude47 }

func (c claude) takesBothSamplers() bool { return c.version < claude41 }

func (c claude) takesForcedCalls() bool {
	return c.family == "haiku" || c.version <= claude5
}

// thinkingOff returns the type of thinking that turns it off, or "" if none does.
func (c claude) thinkingOff() string {
	switch {
	case c == claude{"sonnet", claude55}:
		return "between_tools"
	case c.family == "fable", c.family == "mythos", c.version >= claude55 && c.family != "haiku":
		return ""
	}
	return "disabled"
}

const minThinkingTopP = 0.95

// check says which of the settings the model refuses.
func (c claude) check(s llm.Settings) error {
	if c.version == 0 {
		return nil
	}
	effort := s.ReasoningEffort
	thinks := effort != "" && effort != llm.NoReasoning
	temperature, topP := *cmp.Or(s.Temperature, new(1.0)), *cmp.Or(s.TopP, new(1.0))
	switch {
	case effort == llm.NoReasoning && c.thinkingOff() == "":
		return errors.New(`its thinking cannot be turned off: use the reasoning effort "low"`)
	case thinks && budgets[effort] == 0:
		return fmt.Errorf("unknown reasoning effort %q: use none, low, medium, high, xhigh or max", effort)
	case effort == "xhigh" && c.version == claude46:
		return errors.New(`it does not take the reasoning effort "xhigh": use "high" or "max"`)
	case wire.AltersSampling(s) && !c.takesSampling():
		return errors.New("it takes no temperature or top-p")
	case thinks && (temperature != 1 || topP < minThinkingTopP):
		return fmt.Errorf("while it thinks, it takes no temperature, and no top-p under %v", minThinkingTopP)
	case temperature > 1:
		return errors.New("it takes a temperature from 0 to 1")
	case temperature != 1 && topP != 1 && !c.takesBothSamplers():
		return errors.New("it takes a temperature or top-p, and not both")
	case s.ForcesCall() && !c.takesForcedCalls():
		return errors.New("it cannot be forced to call a tool: ask for the call in its instructions")
	case s.ForcesCall() && thinks && c.needsBudget():
		return errors.New("it cannot be forced to call a tool while it thinks")
	case slices.ContainsFunc(s.Stop, func(stop string) bool { return strings.TrimSpace(stop) == "" }):
		return errors.New("it takes no stop sequence that is only white space")
	}
	return nil
}
