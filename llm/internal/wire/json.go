package wire

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// JSON encodes v, whose raw parts the caller has checked.
func JSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic("wire: " + err.Error())
	}
	return data
}

// Members encodes a list without its brackets.
func Members[T any](list []T) []byte {
	data := JSON(list)
	return data[1 : len(data)-1]
}

// JSONWith encodes fields, a struct, with the user's extra ones laid over them.
func JSONWith(fields any, extra map[string]any) []byte {
	if len(extra) == 0 {
		return JSON(fields)
	}
	return merge(JSON(fields), JSON(extra))
}

// merge joins two objects field by field, all the way down. Of anything else, over wins.
func merge(base, over json.RawMessage) json.RawMessage {
	var merged, added map[string]json.RawMessage
	if json.Unmarshal(base, &merged) != nil || json.Unmarshal(over, &added) != nil || merged == nil || added == nil {
		return over
	}
	for field, value := range added {
		merged[field] = merge(merged[field], value)
	}
	return JSON(merged)
}

// maxDepth is how deep encoding/json lets values lie.
const maxDepth = 10_000

// isValidJSON is [json.Valid]. gjson's check is several times as fast, but bounds
// no depth, so it gets only what is too short to be too deep.
func isValidJSON(data []byte) bool {
	if len(data) <= maxDepth {
		return gjson.ValidBytes(data)
	}
	return json.Valid(data)
}
