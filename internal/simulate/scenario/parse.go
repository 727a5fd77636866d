package scenario

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

//go:embed population.yaml
var shipped []byte

const (
	maxBytes = 256 << 10
	// The YAML parser's work grows with the square of the nesting.
	maxBrackets = 16
	maxIndent   = 200
)

// Code is a code as it is written, so that 714.0 keeps its zero without quotes.
type Code string

// UnmarshalYAML implements [yaml.NodeUnmarshaler].
func (c *Code) UnmarshalYAML(node ast.Node) error {
	if _, ok := node.(ast.ScalarNode); !ok {
		return &yaml.SyntaxError{Message: "a code must be a single value", Token: node.GetToken()}
	}
	*c = Code(node.GetToken().Value)
	return nil
}

// Load reads the scenario at path, or the shipped one if path is empty.
func Load(path string) (*Scenario, error) {
	if path == "" {
		return Parse("population.yaml", shipped)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads and checks a scenario. Its errors begin with name and a line.
func Parse(name string, data []byte) (*Scenario, error) {
	s, root, line, err := decode(data)
	if err == nil {
		c := checker{Scenario: s}
		c.check()
		if err = c.err; err != nil {
			line = lineOf(root, c.place)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, max(1, line), err)
	}
	return s, nil
}

func decode(data []byte) (s *Scenario, root ast.Node, line int, err error) {
	if len(data) > maxBytes || !utf8.Valid(data) {
		return nil, nil, 1, fmt.Errorf("a scenario must be UTF-8 text of at most %d bytes", maxBytes)
	}
	defer func() {
		if recover() != nil { // The YAML library panics on some broken input.
			err = errors.New("not valid YAML")
		}
	}()
	tokens := lexer.Tokenize(strings.ReplaceAll(string(bytes.TrimPrefix(data, []byte("\uFEFF"))), "\r\n", "\n"))
	if line, err := checkTokens(tokens); err != nil {
		return nil, nil, line, err
	}
	file, err := parser.Parse(tokens, 0)
	if err == nil {
		if len(file.Docs) != 1 || file.Docs[0].Body == nil {
			return nil, nil, 1, errors.New("a scenario must be one YAML document")
		}
		s, root = &Scenario{}, file.Docs[0].Body
		err = yaml.NodeToValue(root, s, yaml.Strict())
	}
	if placed, ok := errors.AsType[yaml.Error](err); ok && placed.GetToken() != nil {
		return nil, nil, placed.GetToken().Position.Line, errors.New(placed.GetMessage())
	}
	return s, root, 1, err
}

func checkTokens(tokens token.Tokens) (line int, err error) {
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.AnchorType, token.AliasType, token.TagType:
			return t.Position.Line, errors.New("a scenario takes no YAML anchors, aliases or tags: put quotes around text that begins with &, * or an exclamation mark")
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > maxBrackets || t.Type == token.SequenceEntryType && t.Position.Column > maxIndent {
			return t.Position.Line, errors.New("the scenario is nested too deeply")
		}
	}
	return 0, nil
}

// place leads to a value by keys and list indexes.
type place []any

func (p place) at(steps ...any) place { return append(p[:len(p):len(p)], steps...) }

// lineOf returns the line of the value at p, or of the nearest one around it.
func lineOf(node ast.Node, p place) int {
	line := node.GetToken().Position.Line
	for _, step := range p {
		switch n := node.(type) {
		case *ast.SequenceNode:
			if i, ok := step.(int); ok && i < len(n.Values) {
				node = n.Values[i]
				line = node.GetToken().Position.Line
			}
		case *ast.MappingNode:
			for _, entry := range n.Values {
				if key := entry.Key.GetToken(); key.Value == step {
					node, line = entry.Value, key.Position.Line
				}
			}
			if node == ast.Node(n) {
				return line
			}
		}
	}
	return line
}
