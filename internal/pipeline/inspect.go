package pipeline

import (
	"context"
	"fmt"
	"iter"
	"maps"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
)

// Inspect asks each stage what it holds. The entry of one that cannot tell is nil.
func (m *Model) Inspect(ctx context.Context) (all []*pluginv1.Inspection, err error) {
	all = make([]*pluginv1.Inspection, len(m.stages))
	for i, s := range m.stages {
		if all[i], err = s.scorer.Inspect(ctx); err != nil {
			return nil, fmt.Errorf("stage %s: %w", s.Name, err)
		}
	}
	return all, nil
}

// Inputs names the features and earlier stages that a stage reads, in the order of its file.
func (m *Model) Inputs(stage int) (names []string) {
	for _, source := range m.stages[stage].sources {
		if source < 0 {
			names = append(names, m.stages[^source].Name)
		} else {
			names = append(names, m.Columns[source])
		}
	}
	return names
}

// Coefficients returns the weight of each of Columns when the model is one linear
// stage, and otherwise nil.
func (m *Model) Coefficients(ctx context.Context) ([]float64, error) {
	if len(m.stages) != 1 {
		return nil, nil
	}
	s := m.stages[0]
	inspection, err := s.scorer.Inspect(ctx)
	if len(inspection.GetCoefficients()) != len(s.sources)+1 {
		return nil, err
	}
	weights := make([]float64, len(m.Columns))
	for i, source := range s.sources {
		if weights[source] = inspection.GetCoefficients()[i]; m.weights != nil {
			weights[source] *= m.weights[0]
		}
	}
	return weights, nil
}

// Categories gives the values, as a row holds them, that a stage's file lists for one of its inputs.
func (m *Model) Categories(stage, input int) iter.Seq[float32] {
	return maps.Keys(m.stages[stage].categories[input])
}

// Reads tells for each of Columns whether the score can depend on it.
func (m *Model) Reads(ctx context.Context) ([]bool, error) {
	inspections, err := m.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	reads := make([]bool, len(m.Columns))
	for i, s := range m.stages {
		used := inspections[i].GetColumnsUsed()
		for k, source := range s.sources {
			if source >= 0 && (len(used) != len(s.sources) || used[k]) {
				reads[source] = true
			}
		}
	}
	for _, g := range m.Recipe.Gates {
		for _, bound := range g.When {
			reads[m.position[bound.Column]] = true
		}
	}
	return reads, nil
}
