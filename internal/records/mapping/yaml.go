package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/accrual/accrual/internal/suggest"
)

// Limits on a mapping. The parser's work grows with the square of its nesting,
// and aliases multiply its values.
const (
	maxBytes  = 64 << 10
	maxDepth  = 32
	maxValues = 100_000
)

// document reads values from YAML and keeps the first fault. Its methods give the
// zero value for a nil node, which is an absent key.
type document struct {
	name    string
	err     error
	anchors map[string]ast.Node
	values  int
}

func (d *document) place(n ast.Node) string {
	if n == nil {
		return d.name + ":1"
	}
	return fmt.Sprintf("%s:%d", d.name, n.GetToken().Position.Line)
}

func (d *document) fail(n ast.Node, format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%s: %s", d.place(n), fmt.Sprintf(format, args...))
	}
}

func (d *document) parse(data []byte) (root ast.Node) {
	if len(data) > maxBytes {
		d.fail(nil, "the mapping is larger than %d KiB", maxBytes>>10)
		return nil
	}
	// The parser panics on some malformed text.
	defer func() {
		if recover() != nil {
			root = nil
			d.fail(nil, "not valid YAML")
		}
	}()
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	tokens := lexer.Tokenize(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if d.checkDepth(tokens); d.err != nil {
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		d.fail(ast.Null(syntax.GetToken()), "not valid YAML: %.200s; put quotes around text with any of : * @ , #", syntax.GetMessage())
		return nil
	} else if err != nil {
		d.fail(nil, "not valid YAML: %.200s", err)
		return nil
	}
	d.anchors = map[string]ast.Node{}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		} else if root != nil {
			d.fail(doc.Body, "a second document begins: keep one mapping in a file")
		}
		root = doc.Body
		for _, n := range ast.Filter(ast.AnchorType, root) {
			if anchor, ok := n.(*ast.AnchorNode); ok {
				d.anchors[anchor.Name.GetToken().Value] = anchor.Value
			}
		}
	}
	return root
}

func (d *document) checkDepth(tokens token.Tokens) {
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(0, depth-1)
		}
		opens := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
		if depth > maxDepth || opens && t.Position.Column > 4*maxDepth {
			d.fail(ast.Null(t), "the mapping is nested more than %d deep", maxDepth)
			return
		}
	}
}

// resolve looks through an anchor or alias. It returns nil after a fault.
func (d *document) resolve(n ast.Node) ast.Node {
	if d.values++; d.values > maxValues {
		d.fail(n, "the mapping holds more than %d values, counting each alias in full", maxValues)
	}
	switch v := n.(type) {
	case *ast.AnchorNode:
		n = v.Value
	case *ast.AliasNode:
		if n = d.anchors[v.Value.GetToken().Value]; n == nil {
			d.fail(v, "* begins an alias, and this one names no anchor: if it is a wildcard, put it in quotes")
		}
	}
	if d.err != nil {
		return nil
	}
	return n
}

// text reads one value as it is written, so that 007 stays 007.
func (d *document) text(n ast.Node, what string) string {
	switch v := d.resolve(n).(type) {
	case nil, *ast.NullNode:
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NanNode, *ast.InfinityNode:
		return strings.TrimSpace(v.GetToken().Value)
	default:
		d.fail(n, "%s must be a single value: put quotes around text with any of : * @ , #", what)
	}
	return ""
}

// word is text that is not empty.
func (d *document) word(n ast.Node, what string) string {
	text := d.text(n, what)
	if text == "" {
		d.fail(n, "%s has no name: give one", what)
	}
	return text
}

// list takes one value alone as a list of one.
func (d *document) list(n ast.Node) []ast.Node {
	switch v := d.resolve(n).(type) {
	case nil:
		return nil
	case *ast.SequenceNode:
		if len(v.Values) == 0 {
			d.fail(n, "the list is empty: fill it, or remove it")
		}
		return v.Values
	default:
		return []ast.Node{v}
	}
}

type pair struct {
	name       string
	key, value ast.Node
}

func (d *document) pairs(n ast.Node, what string) (pairs []pair) {
	switch v := d.resolve(n).(type) {
	case nil:
	case ast.MapNode:
		for entries := v.MapRange(); entries.Next(); {
			p := pair{d.text(entries.Key(), "a key"), entries.Key(), entries.Value()}
			if p.key.Type() == ast.NullType {
				p.name = p.key.GetToken().Value
			}
			pairs = append(pairs, p)
		}
	default:
		d.fail(n, "%s must be pairs of the form key: value", what)
	}
	return pairs
}

// keyed reads pairs with only the allowed keys.
func (d *document) keyed(n ast.Node, what string, allowed ...string) map[string]ast.Node {
	values := map[string]ast.Node{}
	for _, p := range d.pairs(n, what) {
		if values[p.name] = p.value; d.err == nil && !slices.Contains(allowed, p.name) {
			d.fail(p.key, "unknown key %.60q%s: %s takes %s", p.name, suggest.Hint(p.name, allowed), what, strings.Join(allowed, ", "))
		}
	}
	return values
}
