//go:build linux

package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// comparison is one row of the table. A lower figure is better.
type comparison struct {
	work, unit string
	// target is the least ratio of the best peer's figure to Accrual's, or 0.
	target float64
}

// compare measures each contender in turn, round after round, so that a drift in
// the machine's speed touches them alike. Accrual is the first.
func (b *bench) compare(c comparison, m *model, contenders []string, measure func(i int) (float64, error)) error {
	if !strings.Contains(c.work, b.Only) {
		return nil
	}
	figures := make([][]float64, len(contenders))
	for range b.Rounds {
		for i, name := range contenders {
			figure, err := measure(i)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", c.work, name, err)
			}
			figures[i] = append(figures[i], figure)
		}
	}
	ours, best, peer := median(figures[0]), math.Inf(1), "none"
	for i := 1; i < len(contenders); i++ {
		if median(figures[i]) < best {
			best, peer = median(figures[i]), contenders[i]
		}
	}
	target := ""
	if c.target > 0 {
		if target = fmt.Sprintf("%g×", c.target); best/ours < c.target {
			target += ", missed"
		}
	}
	fmt.Printf("| %s | %s | %s %s | %s | %s %[4]s | %.1[7]f× | %s |\n", c.work, m.name, round(ours), c.unit, peer, round(best), best/ours, target)
	return nil
}

// round keeps three digits.
func round(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(v, 'f', -1, 64)
}
