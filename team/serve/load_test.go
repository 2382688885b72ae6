package serve_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

var (
	crowd = flag.Int("runs", 50, "how many runs are served at once")
	soak  = flag.Duration("soak", 0, "go on with one such crowd after another for this long")
)

const (
	megabyte  = 1e6
	maxMemory = 300 * megabyte
	maxGrowth = 5 * megabyte
)

// measure returns the server's live heap and goroutines.
func (p *process) measure() (heap float64, goroutines int) {
	must(fmt.Fprintln(p.stdin))
	must(fmt.Fscanln(p.stdout, &heap, &goroutines))
	return heap, goroutines
}

// peak returns the most memory that the server has had resident, or 0 where the system does not say.
func (p *process) peak() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	return 1024 * must(strconv.ParseFloat(string(match[1]), 64))
}

// wave has a crowd of runs in progress at once, each with a watcher, a tenth of which never read.
func (p *process) wave() {
	var watching, ended sync.WaitGroup
	watching.Add(*crowd)
	deaf := make(chan func(), *crowd)
	for i := range *crowd {
		ended.Go(func() {
			task := fmt.Sprint("order-", i)
			id := p.start(task)
			if i%10 == 0 {
				response := must(p.send("GET /runs/"+id+"/events", "")) //nolint:bodyclose // after the wave
				watching.Done()
				deaf <- func() {
					defer response.Body.Close()
					if end := last(p.until(id, "")); end.Status != memory.Done {
						p.Errorf("a run whose watcher did not read ends with %+v", end)
					}
				}
				return
			}
			seen, output := 0, ""
			for e, err := range p.events(id, 0) {
				seen++
				if seen == 1 {
					watching.Done()
				}
				if err != nil || e.Number != seen {
					p.Errorf("event %d is %+v, %v", seen, e, err)
				}
				if e.Kind == team.RunFinished {
					output = e.Output
				}
			}
			if output != "About "+task {
				p.Errorf("%s ends with %q", task, output)
			}
		})
	}
	watching.Wait()
	p.measure() // which lets the tools of the first wave go
	ended.Wait()
	close(deaf)
	for check := range deaf {
		check()
	}
}

func TestACrowdOfRunsWithWatchers(t *testing.T) {
	onEachStore(t, func(t *testing.T, place string) {
		t.Parallel()
		p := startServer(t, place, filepath.Join(t.TempDir(), "calls"), gateVariable+"=1", "GOGC="+cmp.Or(os.Getenv("GOGC"), "50")) // as teamrun serve sets it
		var heaps []float64
		for began := time.Now(); len(heaps) < 2 || time.Since(began) < *soak; {
			waveBegan := time.Now()
			p.wave()
			heap, goroutines := p.measure()
			heaps = append(heaps, heap)
			t.Logf("%d runs in %.1f s; then %.1f MB live, %d goroutines; at most %.0f MB resident",
				*crowd, time.Since(waveBegan).Seconds(), heap/megabyte, goroutines, p.peak()/megabyte)
		}
		if p.peak() > maxMemory && !raceDetector() || last(heaps) > heaps[0]+maxGrowth {
			t.Errorf("%.0f MB resident, and live heaps of %.0f bytes", p.peak()/megabyte, heaps)
		}
	})
}

// raceDetector reports whether it is on, which takes memory of its own.
func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
