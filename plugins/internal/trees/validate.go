package trees

import (
	"errors"
	"fmt"
	"math"
)

const (
	// MaxDepth is the most splits that a path from a root to a leaf may hold.
	// Boosted trees seldom pass 30, and fully grown forests 100.
	MaxDepth = 512
	// MaxTreeNodes is the most nodes in one tree.
	MaxTreeNodes = 1 << 22
	// MaxNodes is the most nodes in all trees together.
	MaxNodes = 1 << 26
)

// Validate reports the first reason why e cannot be scored. Nodes that no path
// from a root reaches are ignored, as a pruned tree keeps them.
func (e *Ensemble) Validate() error {
	if e.Features < 0 || e.Features > math.MaxInt32 {
		return fmt.Errorf("the number of features, %d, is out of range", e.Features)
	}
	if len(e.Base) == 0 {
		return errors.New("the model has no output")
	}
	for k, base := range e.Base {
		if !finite(base) {
			return fmt.Errorf("output %d: base margin %v is not a finite float32", k, base)
		}
	}
	if n := e.nodeCount(); n > MaxNodes {
		return fmt.Errorf("the model has %d nodes, over the limit of %d", n, MaxNodes)
	}
	for i := range e.Trees {
		if err := e.validateTree(&e.Trees[i]); err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return nil
}

func (e *Ensemble) nodeCount() int {
	n := 0
	for _, t := range e.Trees {
		n += len(t.Nodes)
	}
	return n
}

func (e *Ensemble) validateTree(t *Tree) error {
	if t.Output < 0 || t.Output >= len(e.Base) {
		return fmt.Errorf("output %d is not among the model's %d", t.Output, len(e.Base))
	}
	if len(t.Nodes) == 0 {
		return errors.New("it has no nodes")
	}
	if len(t.Nodes) > MaxTreeNodes {
		return fmt.Errorf("it has %d nodes, over the limit of %d", len(t.Nodes), MaxTreeNodes)
	}
	for i, set := range t.Sets {
		for j := 1; j < len(set); j++ {
			if set[j] < set[j-1] {
				return fmt.Errorf("category set %d is not in ascending order", i)
			}
		}
	}
	return e.validateBelow(t, 0, 0, make([]bool, len(t.Nodes)))
}

func (e *Ensemble) validateBelow(t *Tree, i int32, depth int, seen []bool) error {
	seen[i] = true
	n := &t.Nodes[i]
	switch {
	case n.Feature == Leaf && !finite(n.Value):
		return fmt.Errorf("node %d: leaf value %v is not a finite float32", i, n.Value)
	case n.Feature == Leaf:
		return nil
	case depth == MaxDepth:
		return fmt.Errorf("node %d: the tree is deeper than the limit of %d splits", i, MaxDepth)
	case n.Feature < 0 || int(n.Feature) >= e.Features:
		return fmt.Errorf("node %d: feature %d is not among the model's %d", i, n.Feature, e.Features)
	case n.Categorical && (n.Set < 0 || int(n.Set) >= len(t.Sets)):
		return fmt.Errorf("node %d: category set %d is not among the tree's %d", i, n.Set, len(t.Sets))
	case !n.Categorical && math.IsNaN(n.Value):
		return fmt.Errorf("node %d: the threshold is NaN", i)
	}
	for _, child := range [2]int32{n.Left, n.Right} {
		if child < 0 || int(child) >= len(t.Nodes) {
			return fmt.Errorf("node %d: child %d is not among the tree's %d nodes", i, child, len(t.Nodes))
		}
		if seen[child] {
			return fmt.Errorf("node %d: child %d is reached twice, by a cycle or from two parents", i, child)
		}
		if err := e.validateBelow(t, child, depth+1, seen); err != nil {
			return err
		}
	}
	return nil
}

// finite reports whether v is still finite in float32, in which margins add up.
func finite(v float64) bool {
	return math.Abs(v) <= math.MaxFloat32
}
