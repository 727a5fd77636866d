package yamltree

import (
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// Shape is the sort of value that a node holds.
type Shape int

// The shapes.
const (
	Null Shape = iota
	Scalar
	List
	Mapping
)

// Node is a YAML value with aliases resolved and scalars left as written.
type Node struct {
	Shape Shape
	Line  int
	Text  string
	// plain is an unquoted scalar, which alone Untyped can give as a number.
	plain bool
	// A mapping has one key for each item.
	Keys, Items []*Node
	// size and depth are those of the value written out in full.
	size, depth int
}

// builder makes nodes within the limits of a kind.
type builder struct {
	Kind
	// anchors holds the values that aliases can name.
	anchors map[string]*Node
}

func (b builder) convert(source ast.Node) (*Node, error) {
	t := source.GetToken()
	n := &Node{Line: t.Position.Line, size: 1}
	switch s := source.(type) {
	case *ast.AnchorNode:
		value, err := b.convert(s.Value)
		b.anchors[s.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := s.Value.GetToken().Value
		if b.anchors[name] == nil {
			return nil, errorAt(n.Line, "* begins an alias, and %.60q names no anchor: if it is a wildcard, put it in quotes", "*"+name)
		}
		return b.anchors[name], nil
	case *ast.MappingNode:
		n.Shape = Mapping
		return n, b.fill(n, s.Values)
	case *ast.MappingValueNode:
		n.Shape = Mapping
		return n, b.fill(n, []*ast.MappingValueNode{s})
	case *ast.SequenceNode:
		n.Shape = List
		for _, value := range s.Values {
			item, err := b.convert(value)
			if err == nil {
				err = b.add(n, item)
			}
			if err != nil {
				return nil, err
			}
		}
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.Shape, n.Text = Scalar, s.Value.Value
	case ast.ScalarNode:
		n.Shape, n.Text = Scalar, t.Value
		n.plain = t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	default:
		return nil, errorAt(n.Line, "a %s takes only plain keys, lists and values", b.Noun)
	}
	n.size += len(n.Text) / 64
	return n, nil
}

// fill adds a mapping's entries to n, then those that << brings and n lacks.
func (b builder) fill(n *Node, entries []*ast.MappingValueNode) error {
	var merged []*Node
	for _, entry := range entries {
		key, err := b.convert(entry.Key)
		if err != nil {
			return err
		}
		if entry.Key.Type() == ast.NullType { // Exports write NULL in their cells.
			key.Shape, key.Text = Scalar, entry.Key.GetToken().Value
		}
		value, err := b.convert(entry.Value)
		switch {
		case err != nil:
			return err
		case entry.Key.IsMergeKey() && value.Shape == List:
			merged = append(merged, value.Items...)
		case entry.Key.IsMergeKey():
			merged = append(merged, value)
		case key.Shape != Scalar:
			return errorAt(key.Line, "a key must be text")
		case n.Get(key.Text) != nil:
			return errorAt(key.Line, "the key %q appears twice", key.Text)
		default:
			n.Keys = append(n.Keys, key)
			if err := b.add(n, value); err != nil {
				return err
			}
		}
	}
	for _, other := range merged {
		if other.Shape != Mapping || len(merged) > maxDepth || len(n.Keys)+len(other.Keys) > maxMerged {
			return errorAt(n.Line, "<< takes a few mappings, with at most %d keys in all", maxMerged)
		}
		for i, key := range other.Keys {
			if n.Get(key.Text) == nil {
				n.Keys = append(n.Keys, key)
				if err := b.add(n, other.Items[i]); err != nil {
					return err
				}
			}
		}
	}
	if len(n.Keys) > 0 {
		n.Line = min(n.Line, entries[0].Key.GetToken().Position.Line)
	}
	return nil
}

func (b builder) add(n, item *Node) error {
	n.Items = append(n.Items, item)
	n.size, n.depth = n.size+item.size, max(n.depth, item.depth+1)
	if n.size > b.MaxValues {
		return errorAt(n.Line, "the %s holds more than %d values, counting each alias in full", b.Noun, b.MaxValues)
	}
	if n.depth > maxDepth {
		return errorAt(n.Line, "the %s is nested more than %d deep", b.Noun, maxDepth)
	}
	return nil
}

// Get returns a mapping's value for key, or nil.
func (n *Node) Get(key string) *Node {
	for i, k := range n.Keys {
		if k.Text == key {
			return n.Items[i]
		}
	}
	return nil
}
