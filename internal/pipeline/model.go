package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/sites"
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
	// Spread is nil unless the model gives intervals.
	Spread *sites.Spread
	// Card is nil unless training described the model.
	Card *accrualv1.ModelCard
	// Probes is how many gave their author's results when the model was loaded.
	Probes int

	position map[string]int // in Columns
	// exposureColumn is the one of Columns that holds the exposure, or -1.
	exposureColumn int
	gates          Gates
	stages         []*stage
	// filled holds the Columns in which a stage fills in a missing value.
	filled []int
	// final holds the stages that give the score: the last as it is when weights
	// is nil, and otherwise the sum that the blend and the calibration make.
	final     []int
	weights   []float64
	intercept float64
}

// Load loads every stage of b and checks the model against its reference rows and its probes.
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
	m.gates = BindGates(r.Gates, func(name string) int {
		if column, ok := m.position[name]; ok {
			return column
		}
		return m.addColumn(name)
	})
	for _, s := range m.stages {
		s.direct = s.readsInOrder(len(m.Columns))
	}
	slices.Sort(m.filled)
	m.filled = slices.Compact(m.filled)
	if err := errors.Join(m.settleOutputs(), m.settleExposure()); err != nil {
		return nil, err
	}
	if err := m.settleInterval(); err != nil {
		return nil, err
	}
	m.markExplained()
	if m.Card, err = ReadCard(b); err != nil {
		return nil, err
	}
	m.filled = slices.DeleteFunc(m.filled, func(column int) bool { return slices.Contains(m.Card.GetFixedFills(), m.Columns[column]) })
	if r.Reference != "" {
		if err := m.checkReference(Pin(ctx), r.Reference, b.Files[r.Reference]); err != nil {
			return nil, err
		}
	}
	if r.Probes != "" {
		if m.Probes, err = m.checkProbes(Pin(ctx), b.Files[r.Probes]); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Probes, err)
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
	r := m.Recipe
	if m.Outputs = []string{"score"}; len(m.stages) == 0 {
		return nil
	}
	m.final, m.weights, m.intercept = Final(r, r.Blend, r.Calibration)
	if m.weights == nil {
		m.Outputs = m.stages[m.final[0]].info.GetOutputs()
	}
	link, what := pluginv1.Link_LINK_LOGIT, "probability"
	if r.Task == recipe.Counts {
		link, what = pluginv1.Link_LINK_LOG, "count"
		if m.weights != nil && math.Abs(floats.Sum(m.weights)-1) > 1e-9 {
			return errors.New("the weights of a blend of counts must add up to 1, or it would not be in proportion to the exposure")
		}
	}
	for _, i := range m.final {
		if info := m.stages[i].info; (m.weights != nil || r.Gates != nil) && (len(info.GetOutputs()) != 1 || info.GetLink() != link) {
			return fmt.Errorf("a blend, a calibration or a gate needs one %s from each stage, and stage %s does not give one", what, m.stages[i].Name)
		}
	}
	if r.Cutoff != nil && len(m.Outputs) != 1 {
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

// DroppedIn reports whether a stage runs on a plugin that is not built in.
func (m *Model) DroppedIn() bool {
	return slices.ContainsFunc(m.stages, func(s *stage) bool {
		scorer, ok := s.scorer.(interface{ DroppedIn() bool })
		return ok && scorer.DroppedIn()
	})
}

// Close unloads the stages. No call may be in progress or follow.
func (m *Model) Close() {
	for _, s := range m.stages {
		s.scorer.Close()
	}
}

// Decide gives the decision for a row of a result with one output.
func (m *Model) Decide(r *Result, row int, incomplete bool) accrualv1.Decision {
	return Decide(r.Gate(row), m.Recipe.Cutoff, r.Outputs[row], incomplete)
}

// Decisive reports whether every row gets a decision.
func (m *Model) Decisive() bool { return m.Recipe.Cutoff != nil || len(m.stages) == 0 }

// Link is that of the model's score.
func (m *Model) Link() pluginv1.Link {
	if len(m.stages) == 0 {
		return pluginv1.Link_LINK_LOGIT
	}
	return m.stages[m.final[0]].info.GetLink()
}

// DecidedBy names the gate or stage that gives a row its score, or "blend".
func (m *Model) DecidedBy(gate *recipe.Gate) string {
	switch {
	case Decides(gate):
		return gate.Name
	case len(m.final) > 1:
		return "blend"
	default:
		return m.stages[m.final[0]].Name
	}
}
