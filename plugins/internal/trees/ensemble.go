// Package trees holds the one representation of a decision-tree ensemble that
// every tree plugin loads into, the engine that scores it, and exact TreeSHAP.
package trees

// Ensemble is a sum of trees. Output k is Base[k] plus the leaf that each tree
// of that output reaches.
type Ensemble struct {
	// Features is the width of a row.
	Features int
	// Base holds the starting margin of each output.
	Base []float64
	// Trees are summed in this order.
	Trees []Tree
	// ZeroIsMissing sends a zero the way of a missing value, as a model
	// trained on a sparse matrix expects.
	ZeroIsMissing bool
}

// Tree is one decision tree. Nodes[0] is its root.
type Tree struct {
	// Output indexes Ensemble.Base.
	Output int
	Nodes  []Node
	// Sets holds the tree's category sets, each in ascending order.
	Sets [][]uint32
}

// Leaf is the Feature of a node that does not split.
const Leaf = -1

// Node is a split or a leaf. NaN is a missing value.
type Node struct {
	// Feature is the column that the node tests, or Leaf.
	Feature int32
	// Left and Right index Tree.Nodes.
	Left, Right int32
	// Set indexes Tree.Sets when Categorical is true.
	Set int32
	// Value is a leaf's output, or a numeric split's threshold: a value below
	// it goes left.
	Value float64
	// Cover is the training weight that reached the node.
	Cover float64
	// MissingLeft sends a missing value left.
	MissingLeft bool
	// Categorical sends a value right when its whole part is in the node's
	// set. Every other value goes left, negative ones included.
	Categorical bool
}
