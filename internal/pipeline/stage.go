package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/suggest"
)

type stage struct {
	recipe.Stage
	scorer Scorer
	info   *pluginv1.ModelInfo
	// sources holds, for each of the stage's columns, a position in the model's
	// Columns or the complement of an earlier stage's number.
	sources []int
	// categories maps each value of a categorical column to its position. It
	// has an entry only for such columns.
	categories map[int]map[float32]int
	prepared   []preparation
	// required holds the model's columns in which the stage cannot take a missing value.
	required []int
	// direct tells that the stage's columns are the model's, in order.
	direct bool
	// explained tells that the model's explanation draws on the stage's.
	explained bool
}

// preparation applies to one of a stage's columns.
type preparation struct {
	*recipe.Preparation
	column int
}

// Kinds gives each kind of column its name in the plugin contract.
var Kinds = map[recipe.Kind]pluginv1.Kind{
	recipe.Number:   pluginv1.Kind_KIND_NUMBER,
	recipe.Count:    pluginv1.Kind_KIND_COUNT,
	recipe.LogCount: pluginv1.Kind_KIND_LOG_COUNT,
	recipe.Flag:     pluginv1.Kind_KIND_FLAG,
}

func (m *Model) loadStage(ctx context.Context, spec recipe.Stage, file []byte, loader Loader) error {
	offered, err := m.offer(spec)
	if err != nil {
		return err
	}
	header := &pluginv1.LoadHeader{Engine: spec.Engine, ZeroIsMissing: spec.ZeroIsMissing}
	kind := map[string]pluginv1.Kind{}
	for _, c := range m.Recipe.Columns() {
		kind[c.Name] = Kinds[c.Kind]
	}
	for _, p := range spec.Prepare {
		kind[p.Input] = pluginv1.Kind_KIND_NUMBER
	}
	for _, name := range offered {
		header.Inputs = append(header.Inputs, &pluginv1.Input{Name: name, Kind: kind[name]})
	}
	if len(spec.Params) > 0 {
		params, err := json.Marshal(spec.Params)
		if err != nil {
			return fmt.Errorf("params: %w", err)
		}
		header.ParamsJson = string(params)
	}
	scorer, err := loader.Load(ctx, spec.Plugin, header, file)
	if err != nil {
		return err
	}
	s := &stage{Stage: spec, scorer: scorer, info: scorer.Info()}
	if err := m.bind(s, offered); err != nil {
		scorer.Close()
		return err
	}
	m.stages = append(m.stages, s)
	return nil
}

// offer lists the names that a stage may read. It returns none when only the
// stage's file can tell.
func (m *Model) offer(spec recipe.Stage) ([]string, error) {
	if m.Plan == nil {
		if slices.ContainsFunc(spec.Inputs, func(input string) bool { return strings.ContainsAny(input, "*?") }) {
			return nil, nil
		}
		return spec.Inputs, nil
	}
	names := slices.DeleteFunc(slices.Clone(m.Columns), func(name string) bool { return name == m.Recipe.Exposure })
	for _, earlier := range m.stages {
		names = append(names, earlier.Name)
	}
	if len(spec.Inputs) > 0 {
		return recipe.Match(spec.Inputs, names)
	}
	// A file without names takes f0, f1, …, so those come first and in order.
	var numbered []string
	for i := 0; slices.Contains(names, positional(i)); i++ {
		numbered = append(numbered, positional(i))
	}
	return recipe.Match(append(numbered, "*"), names)
}

func positional(i int) string { return "f" + strconv.Itoa(i) }

// columnNames returns the names under which a stage's columns bind.
func (m *Model) columnNames(s *stage, offered []string) ([]string, error) {
	names := make([]string, len(s.info.GetColumns()))
	unnamed := true
	for i, c := range s.info.GetColumns() {
		if names[i] = c.GetName(); names[i] == "" {
			names[i] = positional(i)
		}
		unnamed = unnamed && names[i] == positional(i)
	}
	switch {
	case !unnamed:
		return names, nil
	case len(s.Inputs) > 0 && offered != nil:
		if len(offered) != len(names) {
			return nil, fmt.Errorf("the file has %d columns without names, and the inputs of stage %s give %d", len(names), s.Name, len(offered))
		}
		return offered, nil
	case m.Plan != nil && !slices.Contains(offered, names[0]):
		return nil, fmt.Errorf("the file has %d columns without names: list them in order as the inputs of stage %s", len(names), s.Name)
	}
	m.Unnamed = m.Plan == nil && len(m.Recipe.Stages) == 1
	return names, nil
}

// bind finds the source of each of a stage's columns.
func (m *Model) bind(s *stage, offered []string) error {
	names, err := m.columnNames(s, offered)
	if err != nil {
		return err
	}
	if offered == nil {
		offered = names
		if len(s.Inputs) > 0 {
			if offered, err = recipe.Match(s.Inputs, names); err != nil {
				return err
			}
		}
	}
	unused := make(map[string]bool, len(offered))
	for _, name := range offered {
		unused[name] = true
	}
	for i, name := range names {
		if !unused[name] {
			if slices.Contains(names[:i], name) {
				return fmt.Errorf("the file has two columns named %q", name)
			}
			return fmt.Errorf("the file reads the feature %q, which the recipe does not give stage %s%s", name, s.Name, suggest.Hint(name, offered))
		}
		delete(unused, name)
		source, err := m.source(name)
		if err != nil {
			return err
		}
		s.sources = append(s.sources, source)
		if err := m.bindCategories(s, i, name); err != nil {
			return err
		}
	}
	return m.bindPreparations(s, names)
}

func (m *Model) bindPreparations(s *stage, names []string) error {
	columns, fills := make(map[string]int, len(names)), make([]bool, len(names))
	for i, name := range names {
		columns[name] = i
	}
	for i, p := range s.Prepare {
		column, ok := columns[p.Input]
		if !ok || s.categories[column] != nil {
			return fmt.Errorf("stage %s prepares %q, which is not one of the numbers that it reads%s", s.Name, p.Input, suggest.Hint(p.Input, names))
		}
		s.prepared, fills[column] = append(s.prepared, preparation{&s.Prepare[i], column}), !math.IsNaN(p.Fill)
	}
	for i, source := range s.sources {
		switch {
		case source < 0:
		case fills[i]:
			m.filled = append(m.filled, source)
		case !s.info.GetTakesMissing():
			s.required = append(s.required, source)
		}
	}
	return nil
}

func (m *Model) source(name string) (int, error) {
	if column, ok := m.position[name]; ok {
		return column, nil
	}
	earlier := slices.IndexFunc(m.stages, func(s *stage) bool { return s.Name == name })
	if earlier < 0 {
		return m.addColumn(name), nil
	}
	if n := len(m.stages[earlier].info.GetOutputs()); n != 1 {
		return 0, fmt.Errorf("stage %s gives %d outputs, and so cannot be an input", name, n)
	}
	return ^earlier, nil
}

func (m *Model) bindCategories(s *stage, i int, name string) error {
	column := s.info.GetColumns()[i]
	// A row gives a label as a position, which must mean the same to every stage.
	for _, earlier := range m.stages {
		if j := slices.Index(earlier.sources, s.sources[i]); j >= 0 && !slices.Equal(earlier.info.GetColumns()[j].GetLabels(), column.GetLabels()) {
			return fmt.Errorf("stages %s and %s have different categories for %q", earlier.Name, s.Name, name)
		}
	}
	if len(column.GetLabels())+len(column.GetLevels()) == 0 {
		return nil
	}
	if s.sources[i] < 0 || m.Plan != nil && len(column.GetLabels()) > 0 {
		return fmt.Errorf("the file was fitted on categories of %q, and the recipe gives a number", name)
	}
	if len(column.GetLabels()) > 0 {
		m.Labels[s.sources[i]] = column.GetLabels()
	}
	positions := map[float32]int{}
	for position := range column.GetLabels() {
		positions[float32(position)] = position
	}
	for position, level := range column.GetLevels() {
		if float64(float32(level)) != level {
			return fmt.Errorf("category %v of %q is too large to tell from its neighbours: fit the model on text categories", level, name)
		}
		positions[float32(level)] = position
	}
	if s.categories == nil {
		s.categories = map[int]map[float32]int{}
	}
	s.categories[i] = positions
	return nil
}

func (s *stage) readsInOrder(columns int) bool {
	for i, source := range s.sources {
		if source != i {
			return false
		}
	}
	return len(s.sources) == columns && s.categories == nil
}
