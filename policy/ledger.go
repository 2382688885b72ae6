package policy

// A Ledger is what one request uses of its budget. A segment that is over its
// part borrows from history: only the total has to fit.
type Ledger struct {
	Budget Budget   `json:"budget"`
	Used   Segments `json:"used"`
}

// Share returns the part of the usable budget that is used.
func (l Ledger) Share() float64 { return ratio(l.Used.Total(), l.Budget.Usable) }

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// A Level grades how full a context is.
type Level string

// The levels.
const (
	LevelNormal   Level = "normal"
	LevelInfo     Level = "info"     // from 70%
	LevelNotice   Level = "notice"   // from 80%
	LevelWarning  Level = "warning"  // from 90%
	LevelCritical Level = "critical" // from 95%: compaction goes further
	LevelOverflow Level = "overflow" // from 100%: the request is cut before it is sent
)

// Level grades the ledger.
func (l Ledger) Level() Level {
	switch share := l.Share(); {
	case share >= 1:
		return LevelOverflow
	case share >= 0.95:
		return LevelCritical
	case share >= 0.9:
		return LevelWarning
	case share >= 0.8:
		return LevelNotice
	case share >= 0.7:
		return LevelInfo
	}
	return LevelNormal
}

// A SharedLedger is the one context budget of a team under the shared policy.
type SharedLedger struct {
	Budget  int            `json:"budget"`
	Used    int            `json:"used"`
	Members map[string]int `json:"members"` // what each running member holds
}
