package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/bench/internal/work"
)

// A line is one figure of ours, beside another if against is set.
type line struct {
	work, against string
	unit          string
	ours, theirs  float64

	// The target, if any, bounds ours divided by theirs, or else ours itself.
	atMost, atLeast float64
}

func (l line) cells() []string {
	value, unit := l.ours, " "+l.unit
	var theirs, ratio, target, met string
	if l.against != "" {
		value, unit = l.ours/l.theirs, "x"
		theirs, ratio = number(l.theirs)+" "+l.unit, number(value)+unit
	}
	verdict := map[bool]string{true: "yes", false: "**no**"}
	switch {
	case l.atMost > 0:
		target, met = fmt.Sprintf("≤ %.4g%s", l.atMost, unit), verdict[value <= l.atMost]
	case l.atLeast > 0:
		target, met = fmt.Sprintf("≥ %.4g%s", l.atLeast, unit), verdict[value >= l.atLeast]
	}
	return []string{l.work, number(l.ours) + " " + l.unit, l.against, theirs, ratio, target, met}
}

// number keeps three digits, or all those before the point.
func number(v float64) string {
	if v >= 100 {
		return thousands(int(v + 0.5))
	}
	return fmt.Sprintf("%.3g", v)
}

func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
}

func printHeader(out io.Writer, titles ...string) {
	printRow(out, titles...)
	fmt.Fprintln(out, strings.Repeat("|---", len(titles))+"|")
}

// samples are the reports of one side's runs.
type samples []work.Report

func (s samples) median(figure func(work.Report) float64) float64 {
	values := make([]float64, len(s))
	for i, report := range s {
		values[i] = figure(report)
	}
	slices.Sort(values)
	return (values[(len(s)-1)/2] + values[len(s)/2]) / 2
}

func (s samples) cpu(unit time.Duration) float64 {
	return s.median(func(r work.Report) float64 { return float64(r.CPU) / float64(unit) })
}

func (s samples) totalCPU(unit time.Duration) float64 {
	return s.median(func(r work.Report) float64 { return float64(r.TotalCPU) / float64(unit) })
}

func (s samples) wall(unit time.Duration) float64 {
	return s.median(func(r work.Report) float64 { return float64(r.Wall) / float64(unit) })
}

func (s samples) megabytes() float64 {
	return s.median(func(r work.Report) float64 { return float64(r.Peak) / 1e6 })
}
