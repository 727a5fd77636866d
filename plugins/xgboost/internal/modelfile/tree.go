package modelfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/accrual/accrual/plugins/internal/trees"
)

// The arrays of a rawTree. Those up to hessians have an entry for each node.
const (
	lefts = iota
	rights
	features
	conditions
	defaultLefts
	splitTypes
	hessians
	baseWeights
	leafWeights
	setValues
	setNodes
	setStarts
	setSizes
	arrayCount
)

var arrayNames = [arrayCount]string{
	"left_children", "right_children", "split_indices", "split_conditions", "default_left", "split_type", "sum_hessian",
	"base_weights", "leaf_weights", "categories", "categories_nodes", "categories_segments", "categories_sizes",
}

// categoryLimit is the first code that XGBoost takes as invalid, as a float32
// cannot count past it.
const categoryLimit = 1 << 24

// setValuesPerNode is how many members of category sets take the memory of a node.
const setValuesPerNode = 2

// rawTree is a tree as every format stores it.
type rawTree struct {
	nodes, leafSize int
	arrays          [arrayCount][]float64
}

func (t *rawTree) reset() {
	t.nodes, t.leafSize = 0, 0
	for i := range t.arrays {
		t.arrays[i] = t.arrays[i][:0]
	}
}

// read reads the arrays that the tree needs, none longer than it could use.
func (t *rawTree) read(arrays *[arrayCount]numbers) (err error) {
	if t.nodes > trees.MaxTreeNodes {
		return t.sizeError()
	}
	for i, a := range arrays {
		limit := t.nodes
		switch {
		case i == setValues:
			limit = MaxNodes * setValuesPerNode
		case i != baseWeights && i != leafWeights:
		case t.leafSize <= 1 || i == baseWeights && arrays[leafWeights].length > 0:
			continue // The leaves' values are elsewhere.
		default:
			limit = MaxNodes
		}
		if t.arrays[i], err = a.values(t.arrays[i], limit); err != nil {
			return fmt.Errorf("%s: %w", arrayNames[i], err)
		}
	}
	return nil
}

func (t *rawTree) sizeError() error {
	return fmt.Errorf("it has %d nodes, and the limit is from 1 to %d", t.nodes, trees.MaxTreeNodes)
}

// addTree stores t as one tree for each value in its leaves.
func (f *file) addTree(t *rawTree) error {
	copies := max(t.leafSize, 1)
	if err := f.reserve(t, copies); err != nil {
		return err
	}
	tree, err := t.convert()
	if err != nil {
		return err
	}
	group := []trees.Tree{tree}
	if copies > 1 {
		if group, err = t.spread(tree); err != nil {
			return err
		}
	}
	f.stored = append(f.stored, group)
	return nil
}

// reserve counts copies of t against the limits. Vector leaves multiply a tree,
// so the total is also held to what an honest file of this size could store.
func (f *file) reserve(t *rawTree, copies int) error {
	if copies > MaxTrees-f.treesHeld {
		return fmt.Errorf("there are more than the limit of %d trees", MaxTrees)
	}
	f.treesHeld += copies
	const treeCost, setCost, allowance = 4, 4, 1 << 18 // In nodes.
	cost := int64(treeCost + len(t.arrays[lefts]) + setCost*len(t.arrays[setNodes]) + len(t.arrays[setValues])/setValuesPerNode)
	limit := min(MaxNodes, int64(f.size/4+allowance))
	if f.nodes += cost * int64(copies); f.nodes > limit {
		return fmt.Errorf("the trees pass the limit of %d nodes for a file of this size", limit)
	}
	return nil
}

func (t *rawTree) convert() (trees.Tree, error) {
	a := &t.arrays
	for i := range hessians + 1 {
		optional := i >= splitTypes && len(a[i]) == 0
		if len(a[i]) != t.nodes && !optional {
			return trees.Tree{}, fmt.Errorf("%s has %d entries for %d nodes", arrayNames[i], len(a[i]), t.nodes)
		}
	}
	if t.nodes == 0 {
		return trees.Tree{}, t.sizeError()
	}
	tree := trees.Tree{Nodes: make([]trees.Node, t.nodes)}
	for i := range tree.Nodes {
		n := &tree.Nodes[i]
		n.Feature, n.Value = trees.Leaf, float64(float32(a[conditions][i]))
		if len(a[hessians]) > 0 {
			n.Cover = a[hessians][i]
		}
		if a[lefts][i] == -1 {
			continue
		}
		n.Feature, n.Left, n.Right = index(a[features][i]), index(a[lefts][i]), index(a[rights][i])
		n.MissingLeft = a[defaultLefts][i] != 0
		if len(a[splitTypes]) == 0 || a[splitTypes][i] == 0 {
			continue
		}
		if a[splitTypes][i] != 1 {
			return tree, fmt.Errorf("node %d: split_type %v is not supported", i, a[splitTypes][i])
		}
		n.Categorical, n.Set, n.Value = true, -1, 0
	}
	return tree, t.addSets(&tree)
}

// index returns v, or a number that Validate refuses wherever a path meets it.
func index(v float64) int32 {
	const invalid = 1<<31 - 1
	if !within(v, invalid) {
		return invalid
	}
	return int32(v)
}

func (t *rawTree) addSets(tree *trees.Tree) error {
	a := &t.arrays
	if len(a[setStarts]) != len(a[setNodes]) || len(a[setSizes]) != len(a[setNodes]) {
		return errors.New("categories_nodes, categories_segments and categories_sizes differ in length")
	}
	used := 0
	for i, node := range a[setNodes] {
		if i >= t.nodes || !within(node, t.nodes) || a[setStarts][i] != float64(used) || !within(a[setSizes][i], len(a[setValues])-used+1) {
			return fmt.Errorf("category set %d is out of range", i)
		}
		set := make([]uint32, int(a[setSizes][i]))
		for j, v := range a[setValues][used : used+len(set)] {
			if !within(v, categoryLimit) {
				return fmt.Errorf("category set %d: %v is not a category", i, v)
			}
			set[j] = uint32(v)
		}
		used += len(set)
		slices.Sort(set)
		tree.Nodes[int(node)].Set = int32(i)
		tree.Sets = append(tree.Sets, slices.Compact(set))
	}
	return nil
}

// spread turns a tree with vector leaves into one tree for each output. Newer
// files keep the leaves apart, with each one's position as its right child.
func (t *rawTree) spread(shape trees.Tree) ([]trees.Tree, error) {
	values, apart := t.arrays[leafWeights], true
	if len(values) == 0 {
		values, apart = t.arrays[baseWeights], false
	}
	group := make([]trees.Tree, t.leafSize)
	for k := range group {
		group[k] = trees.Tree{Output: k, Nodes: slices.Clone(shape.Nodes), Sets: shape.Sets}
	}
	for i, n := range shape.Nodes {
		if n.Feature != trees.Leaf {
			continue
		}
		at := float64(i)
		if apart {
			at = t.arrays[rights][i]
		}
		if !within(at, len(values)/t.leafSize) {
			return nil, fmt.Errorf("node %d: the leaf has no vector of %d values", i, t.leafSize)
		}
		for k := range group {
			group[k].Nodes[i].Value = float64(float32(values[int(at)*t.leafSize+k]))
		}
	}
	return group, nil
}

// clearPruned blanks the nodes of a valid tree that no path reaches.
func clearPruned(t *trees.Tree) {
	reached := make([]bool, len(t.Nodes))
	var mark func(i int32)
	mark = func(i int32) {
		reached[i] = true
		if n := &t.Nodes[i]; n.Feature != trees.Leaf {
			mark(n.Left)
			mark(n.Right)
		}
	}
	mark(0)
	if t.Nodes[0].Feature == trees.Leaf {
		t.Nodes = t.Nodes[:1] // leaves knows a tree with no split by its length.
	}
	for i := range t.Nodes {
		if !reached[i] {
			t.Nodes[i] = trees.Node{Feature: trees.Leaf}
		}
	}
}
