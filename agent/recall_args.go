package agent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// recallArgs are the arguments of recall, however the model wrote them.
type recallArgs struct {
	handles      []handleRange
	offset       int
	query, agent string
}

// A handleRange is the handles from first to last. Most are one.
type handleRange struct {
	first, last int
	earlier     bool // they are of earlier runs
}

func (r handleRange) String() string {
	mark := ""
	if r.earlier {
		mark = earlierMark
	}
	if r.first == r.last {
		return mark + strconv.Itoa(r.first)
	}
	return fmt.Sprintf("%s%d-%[1]s%[3]d", mark, r.first, r.last)
}

var (
	// A number of up to nine digits, which an int holds anywhere, or a range of two; perhaps after earlierMark.
	handlePattern = regexp.MustCompile(`(\b[eE])?(\d{1,9})(?:\.0)?\b(?:\s*(?:-|–|\.\.|to)\s*#?[eE]?(\d{1,9})\b)?`)
	// What may stand around handles: 19, "#19", "handle=19", "19 and 23", [19, "#23"].
	handlePadding = regexp.MustCompile(`(?i)[\s\[\]"',;#=]|\\[nt]|handles?|and|null`)
)

func parseRecall(arguments []byte) (recallArgs, error) {
	fields := map[string]gjson.Result{}
	for name, value := range gjson.ParseBytes(arguments).Map() {
		fields[strings.ToLower(name)] = value
	}
	args := recallArgs{query: strings.TrimSpace(fields["query"].String()), agent: fields["agent"].String()}

	offset, err := strconv.Atoi(cmp.Or(fields["offset"].String(), "0"))
	if err != nil || offset < 0 {
		return args, errors.New("the offset must be a whole number, and not negative")
	}
	args.offset = offset
	args.handles, err = parseHandles(fields["handle"].Raw + " " + fields["handles"].Raw)
	return args, err
}

func parseHandles(text string) ([]handleRange, error) {
	if handlePadding.ReplaceAllString(handlePattern.ReplaceAllString(text, ""), "") != "" {
		return nil, fmt.Errorf("%.80s is no handle: write a number such as 19, or several such as 19,23,30-34, or search by query", strings.TrimSpace(text))
	}
	var ranges []handleRange
	for _, found := range handlePattern.FindAllStringSubmatch(text, -1) {
		first, _ := strconv.Atoi(found[2])
		last, _ := strconv.Atoi(cmp.Or(found[3], found[2]))
		if first > 0 || last > 0 { // models that must fill in every field write 0 for none
			ranges = append(ranges, handleRange{min(first, last), max(first, last), found[1] != ""})
		}
	}
	return ranges, nil
}
