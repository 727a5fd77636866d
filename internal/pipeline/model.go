package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
)

// defaultExposure names the exposure of a count model whose recipe names none.
const defaultExposure = "exposure"

// Model is a loaded model. It is immutable and safe for concurrent use.
type Model struct {
	Recipe *recipe.Recipe
	Ref    *accrualv1.ModelRef
	// Plan turns records into rows. It is nil for subject row.
	Plan *features.Plan
	// Columns are the features of a row, in order.
	Columns []string
	Outputs []string
	// Labels holds the text categories of the Columns that have them.
	Labels map[int][]string
	// Unnamed tells that Columns are f0, f1, … for want of names in the file.
	Unnamed bool
	// Exposure names the exposure that travels beside a row. It is empty when
	// the model takes none, or reads it from one of its Columns.
	Exposure string

	position map[string]int // in Columns
	// exposureColumn is the one of Columns that holds the exposure, or -1.
	exposureColumn int
	stages         []*stage
}

// Load loads every stage of b and checks the model against its reference rows.
func Load(ctx context.Context, b *bundle.Bundle, loader Loader) (_ *Model, err error) {
	r := b.Recipe
	m := &Model{
		Recipe:   r,
		Ref:      &accrualv1.ModelRef{Name: r.Name, Version: r.Version, Digest: b.Digest},
		position: map[string]int{},
		Labels:   map[int][]string{},
	}
	defer func() {
		if err != nil {
			m.Close()
		}
	}()
	if r.Subject != recipe.Row {
		if m.Plan, err = features.Compile(r); err != nil {
			return nil, err
		}
		for _, c := range r.Columns() {
			m.addColumn(c.Name)
		}
	}
	for _, s := range r.Stages {
		if err := m.loadStage(ctx, s, b.Files[s.File], loader); err != nil {
			return nil, fmt.Errorf("%s: %w", s.File, err)
		}
	}
	for _, s := range m.stages {
		s.direct = s.readsInOrder(len(m.Columns))
	}
	if err := errors.Join(m.settleOutputs(), m.settleExposure()); err != nil {
		return nil, err
	}
	if r.Reference != "" {
		if err := m.checkReference(ctx, r.Reference, b.Files[r.Reference]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Model) addColumn(name string) int {
	m.position[name] = len(m.Columns)
	m.Columns = append(m.Columns, name)
	return len(m.Columns) - 1
}

func (m *Model) settleOutputs() error {
	m.Outputs = m.stages[len(m.stages)-1].info.GetOutputs()
	if m.Recipe.Blend != "" {
		for _, s := range m.stages {
			if len(s.info.GetOutputs()) != 1 || s.info.GetLink() != pluginv1.Link_LINK_LOGIT {
				return fmt.Errorf("blend %s needs one probability from each stage, and stage %s does not give one", m.Recipe.Blend, s.Name)
			}
		}
	}
	if m.Recipe.Cutoff != nil && len(m.Outputs) != 1 {
		return fmt.Errorf("a cutoff needs one score, and the model gives %d", len(m.Outputs))
	}
	return nil
}

func (m *Model) settleExposure() error {
	m.exposureColumn = -1
	name := m.Recipe.Exposure
	takes := slices.ContainsFunc(m.stages, func(s *stage) bool { return s.info.GetTakesExposure() })
	if name != "" && !takes {
		return fmt.Errorf("the recipe names the exposure %s, but no stage is a count model", name)
	}
	if column, ok := m.position[name]; ok {
		m.exposureColumn = column
	} else if name != "" {
		m.Exposure = name
	} else if _, taken := m.position[defaultExposure]; takes && !taken && m.Plan == nil {
		m.Exposure = defaultExposure
	}
	return nil
}

// ExposureRequired reports whether a row must bring an exposure beside it.
func (m *Model) ExposureRequired() bool { return m.Exposure != "" && m.Recipe.Exposure != "" }

// Ready reports whether every stage can score now.
func (m *Model) Ready() bool {
	return !slices.ContainsFunc(m.stages, func(s *stage) bool { return !s.scorer.Ready() })
}

// Close unloads the stages. No call may be in progress or follow.
func (m *Model) Close() {
	for _, s := range m.stages {
		s.scorer.Close()
	}
}

// Decide compares a score with the cutoff. A record that is incomplete cannot
// rule a patient out.
func (m *Model) Decide(score float64, incomplete bool) accrualv1.Decision {
	switch {
	case m.Recipe.Cutoff == nil:
		return accrualv1.Decision_DECISION_UNSPECIFIED
	case score >= *m.Recipe.Cutoff.Score:
		return accrualv1.Decision_DECISION_POSITIVE
	case incomplete:
		return accrualv1.Decision_DECISION_UNDETERMINED
	default:
		return accrualv1.Decision_DECISION_NEGATIVE
	}
}
