package memory

// Why a compaction is made, as [CompactionReport.Reason] names it.
const (
	ReasonOverflow  = "overflow"       // the request did not fit
	ReasonThreshold = "threshold"      // the request neared the window
	ReasonShared    = "shared budget"  // the member passed its share of the team's context
	ReasonWorking   = "working tokens" // the verbatim turns passed the size set for them
	ReasonSaving    = "saving"         // the strategy chose to, with room to spare
)

// Reasons counts compactions by why they were made.
type Reasons struct {
	Overflow  int `json:"overflow,omitempty"`
	Threshold int `json:"threshold,omitempty"`
	Shared    int `json:"shared,omitempty"`
	Working   int `json:"working,omitempty"`
	Saving    int `json:"saving,omitempty"`
}

func (r *Reasons) count(reason string) {
	switch reason {
	case ReasonOverflow:
		r.Overflow++
	case ReasonThreshold:
		r.Threshold++
	case ReasonShared:
		r.Shared++
	case ReasonWorking:
		r.Working++
	case ReasonSaving:
		r.Saving++
	}
}
