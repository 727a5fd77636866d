package recipe

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

// node is a YAML value with aliases resolved and scalars left as written.
type node struct {
	shape shape
	line  int
	text  string
	// plain is an unquoted scalar, which alone can be a number in params.
	plain bool
	// A mapping has one key for each item.
	keys, items []*node
	// size and depth are those of the value written out in full.
	size, depth int
}

// lineError is a fault at a line of the recipe.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.message) }

func errorAt(line int, format string, args ...any) error {
	return &lineError{max(1, line), fmt.Sprintf(format, args...)}
}

func readYAML(data []byte) (root *node, err error) {
	if len(data) > MaxBytes {
		return nil, errorAt(1, "the recipe is larger than %d bytes", MaxBytes)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errorAt(1, "the recipe is not UTF-8 text: save it as UTF-8")
	}
	// A models folder takes files from anyone, and none may end the server.
	defer func() {
		if recover() != nil {
			root, err = nil, errorAt(1, "the recipe is not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		hint := ""
		if strings.HasSuffix(syntax.GetMessage(), "must be specified") {
			hint = "; within brackets, put quotes around text that has a colon or comma"
		}
		return nil, errorAt(syntax.GetToken().Position.Line, "not valid YAML: %.200s%s", syntax.GetMessage(), hint)
	} else if err != nil {
		return nil, errorAt(1, "not valid YAML: %.200s", err)
	}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, errorAt(doc.Body.GetToken().Position.Line, "a second document begins: keep one recipe in a file")
		}
		if root, err = (anchors{}).convert(doc.Body); err != nil {
			return nil, err
		}
	}
	if root == nil {
		return nil, errorAt(1, "the recipe is empty")
	}
	return root, nil
}

// anchors holds the values that aliases can name.
type anchors map[string]*node

func (a anchors) convert(source ast.Node) (*node, error) {
	t := source.GetToken()
	n := &node{line: t.Position.Line, size: 1}
	switch s := source.(type) {
	case *ast.AnchorNode:
		value, err := a.convert(s.Value)
		a[s.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := s.Value.GetToken().Value
		if a[name] == nil {
			return nil, errorAt(n.line, "%.60q names no anchor: if it is a wildcard, put it in quotes", "*"+name)
		}
		return a[name], nil
	case *ast.MappingNode:
		n.shape = mapping
		return n, a.fill(n, s.Values)
	case *ast.MappingValueNode:
		n.shape = mapping
		return n, a.fill(n, []*ast.MappingValueNode{s})
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range s.Values {
			item, err := a.convert(value)
			if err == nil {
				err = n.add(item)
			}
			if err != nil {
				return nil, err
			}
		}
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.shape, n.text = scalar, s.Value.Value
	case ast.ScalarNode:
		n.shape, n.text = scalar, t.Value
		n.plain = t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	default:
		return nil, errorAt(n.line, "a recipe takes only plain keys, lists and values")
	}
	n.size += len(n.text) / 64
	return n, nil
}

// fill adds a mapping's entries to n, then those that << brings and n lacks.
func (a anchors) fill(n *node, entries []*ast.MappingValueNode) error {
	var merged []*node
	for _, entry := range entries {
		key, err := a.convert(entry.Key)
		if err != nil {
			return err
		}
		value, err := a.convert(entry.Value)
		switch {
		case err != nil:
			return err
		case entry.Key.IsMergeKey() && value.shape == list:
			merged = append(merged, value.items...)
		case entry.Key.IsMergeKey():
			merged = append(merged, value)
		case key.shape != scalar:
			return errorAt(key.line, "a key must be text")
		case n.get(key.text) != nil:
			return errorAt(key.line, "the key %q appears twice", key.text)
		default:
			n.keys = append(n.keys, key)
			if err := n.add(value); err != nil {
				return err
			}
		}
	}
	for _, other := range merged {
		if other.shape != mapping || len(merged) > maxDepth || len(n.keys)+len(other.keys) > maxKeys {
			return errorAt(n.line, "<< takes a few mappings, with at most %d keys in all", maxKeys)
		}
		for i, key := range other.keys {
			if n.get(key.text) == nil {
				n.keys = append(n.keys, key)
				if err := n.add(other.items[i]); err != nil {
					return err
				}
			}
		}
	}
	if len(n.keys) > 0 {
		n.line = min(n.line, entries[0].Key.GetToken().Position.Line)
	}
	return nil
}

func (n *node) add(item *node) error {
	n.items = append(n.items, item)
	n.size, n.depth = n.size+item.size, max(n.depth, item.depth+1)
	if n.size > maxValues {
		return errorAt(n.line, "the recipe holds more than %d values, counting each alias in full", maxValues)
	}
	if n.depth > maxDepth {
		return errorAt(n.line, "the recipe is nested more than %d deep", maxDepth)
	}
	return nil
}

// get returns a mapping's value for key, or nil.
func (n *node) get(key string) *node {
	for i, k := range n.keys {
		if k.text == key {
			return n.items[i]
		}
	}
	return nil
}
