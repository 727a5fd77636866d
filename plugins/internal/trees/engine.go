package trees

import (
	"fmt"
	"math"
	"slices"
)

// Kernel chooses the instructions that an Engine or Explainer runs on.
type Kernel int

const (
	// Best is AVX2 where the processor has it, and Portable elsewhere.
	Best Kernel = iota
	// Portable is plain Go.
	Portable
)

// Engine scores rows. It is immutable and safe for concurrent use.
type Engine struct{ e Ensemble }

// Compile validates e and builds its engine, which keeps no reference to e.
func Compile(e *Ensemble, _ Kernel) (*Engine, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	g := &Engine{*e}
	g.e.Base, g.e.Trees = slices.Clone(e.Base), slices.Clone(e.Trees)
	for i := range g.e.Trees {
		t := &g.e.Trees[i]
		t.Nodes, t.Sets = slices.Clone(t.Nodes), slices.Clone(t.Sets)
		for j := range t.Sets {
			t.Sets[j] = slices.Clone(t.Sets[j])
		}
	}
	return g, nil
}

// Kernel names the instructions in use: "avx2" or "go".
func (g *Engine) Kernel() string { return "go" }

// Margins writes the margins of the rows of x to out.
func (g *Engine) Margins(x []float32, out []float64) {
	e := &g.e
	for r := range len(out) / len(e.Base) {
		row, sums := x[r*e.Features:], out[r*len(e.Base):]
		for k, base := range e.Base {
			sums[k] = float64(float32(base))
		}
		for i := range e.Trees {
			t := &e.Trees[i]
			n := &t.Nodes[0]
			for n.Feature != Leaf {
				n = &t.Nodes[e.next(t, n, row)]
			}
			sums[t.Output] = float64(float32(sums[t.Output]) + float32(n.Value))
		}
	}
}

func (e *Ensemble) next(t *Tree, n *Node, row []float32) int32 {
	v := float64(row[n.Feature])
	left := v < n.Value
	switch {
	case math.IsNaN(v) || v == 0 && e.ZeroIsMissing:
		left = n.MissingLeft
	case n.Categorical:
		left = v < 0 || v >= 1<<32 || !slices.Contains(t.Sets[n.Set], uint32(v))
	}
	if left {
		return n.Left
	}
	return n.Right
}

// Explainer computes exact path-dependent TreeSHAP.
type Explainer struct{ e *Ensemble }

// NewExplainer validates e and builds its explainer.
func NewExplainer(e *Ensemble, k Kernel) (*Explainer, error) {
	g, err := Compile(e, k)
	if err != nil {
		return nil, err
	}
	for i, t := range e.Trees {
		if t.Nodes[0].Feature != Leaf && !(t.Nodes[0].Cover > 0) {
			return nil, fmt.Errorf("tree %d: node 0 has no cover", i)
		}
	}
	return &Explainer{&g.e}, nil
}

// Contributions writes rows×outputs×(Features+1) values to out, bias last.
func (s *Explainer) Contributions(x []float32, out []float64) {
	e := s.e
	width := e.Features + 1
	clear(out)
	type step struct {
		feature   int32
		zero, one float64
	}
	for r := range len(out) / width / len(e.Base) {
		row, phi := x[r*e.Features:], out[r*width*len(e.Base):]
		for k, base := range e.Base {
			phi[k*width+e.Features] = base
		}
		var visit func(t *Tree, n *Node, path []step)
		visit = func(t *Tree, n *Node, path []step) {
			if n.Feature == Leaf {
				mean := n.Value
				for i, p := range path {
					mean *= p.zero
					weights := make([]float64, len(path))
					weights[0] = 1
					size := 1
					for j, q := range path {
						if j == i {
							continue
						}
						for m := size; m >= 0; m-- {
							weights[m] *= q.zero * float64(size-m) / float64(size+1)
							if m > 0 {
								weights[m] += q.one * weights[m-1] * float64(m) / float64(size+1)
							}
						}
						size++
					}
					for _, w := range weights {
						phi[t.Output*width+int(p.feature)] += w * (p.one - p.zero) * n.Value
					}
				}
				phi[t.Output*width+e.Features] += mean
				return
			}
			for _, c := range [2]int32{n.Left, n.Right} {
				below := slices.Clone(path)
				i := slices.IndexFunc(below, func(p step) bool { return p.feature == n.Feature })
				if i < 0 {
					i, below = len(below), append(below, step{n.Feature, 1, 1})
				}
				if n.Cover > 0 {
					below[i].zero *= t.Nodes[c].Cover / n.Cover
				} else {
					below[i].zero /= 2
				}
				if c != e.next(t, n, row) {
					below[i].one = 0
				}
				visit(t, &t.Nodes[c], below)
			}
		}
		for i := range e.Trees {
			visit(&e.Trees[i], &e.Trees[i].Nodes[0], nil)
		}
	}
}
