package pipeline

import (
	"errors"
	"fmt"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/sites"
)

func (m *Model) settleInterval() error {
	i := m.Recipe.Interval
	if i == nil {
		return nil
	}
	if len(m.Outputs) != 1 || m.Link() != pluginv1.Link_LINK_LOG {
		return errors.New("an interval needs a model of one count")
	}
	spread, err := sites.SpreadOf(i.Spread)
	if err != nil {
		return fmt.Errorf("the interval's spread: %w", err)
	}
	m.Spread = &spread
	return nil
}

// Evidence takes a missing or negative number of months for none.
func Evidence(months float64) float64 {
	if months > 0 {
		return months
	}
	return 0
}

// Evidence returns the months of a row's own history. The model must have a Spread.
func (m *Model) Evidence(in *Input, row int) float64 {
	if column, ok := m.position[m.Recipe.Interval.Evidence]; ok {
		return Evidence(in.At(row, column))
	}
	return 0
}

// Interval returns the range around a row's score, or nil for a model without one.
func (m *Model) Interval(in *Input, row int, score float64) *accrualv1.Interval {
	if m.Spread == nil {
		return nil
	}
	low, high := m.Spread.Interval(score, m.Evidence(in, row))
	return &accrualv1.Interval{Low: low, High: high, Level: sites.Level}
}
