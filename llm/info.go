package llm

// Info is what the runtime needs to know of a model.
type Info struct {
	Name     string `json:"name"`
	Endpoint string `json:"endpoint,omitempty"` // models with one endpoint share a rate limiter; holds no credentials

	Window    int  `json:"window"`               // prompt and reply together
	MaxInput  int  `json:"max_input,omitempty"`  // a separate limit on the prompt, if there is one
	MaxOutput int  `json:"max_output,omitempty"` // the largest output cap, if known
	Assumed   bool `json:"assumed,omitempty"`    // Window is a cautious guess: nobody stated it

	Encoding string `json:"encoding,omitempty"` // tiktoken's name for its tokenizer; empty if it has another
	Reasons  bool   `json:"reasons,omitempty"`  // hidden reasoning uses up part of the output cap
	Price    *Price `json:"price,omitempty"`    // nil if unknown

	NoTools  bool `json:"no_tools,omitempty"`  // it refuses a request that has any tools
	NoStream bool `json:"no_stream,omitempty"` // its replies come whole
}

// A Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Cached     float64 `json:"cached"`
	CacheWrite float64 `json:"cache_write,omitempty"` // zero means the same as Input
	Output     float64 `json:"output"`

	// A request of more than LongAbove input tokens costs LongInput times as much
	// for all its input and LongOutput times as much for its output.
	LongAbove  int     `json:"long_above,omitempty"`
	LongInput  float64 `json:"long_input,omitempty"`
	LongOutput float64 `json:"long_output,omitempty"`

	// The service tiers of these names cost so many times as much. Zero means the usual rate.
	Priority  float64 `json:"priority,omitempty"`
	Ultrafast float64 `json:"ultrafast,omitempty"`
}

// Cost returns the dollars that one call with usage u costs.
func (p *Price) Cost(u Usage) float64 {
	input := float64(u.Input-u.Cached-u.CacheWrite)*p.Input +
		float64(u.Cached)*p.Cached +
		float64(u.CacheWrite)*max(p.CacheWrite, p.Input)
	output := float64(u.Output) * p.Output
	if p.LongAbove > 0 && u.Input > p.LongAbove {
		input, output = input*p.LongInput, output*p.LongOutput
	}
	return (input + output) / 1e6
}
