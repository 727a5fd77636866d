// Package yamltree reads a YAML file that anyone may have written, within limits,
// into values that keep their line and their spelling, so that 007 stays 007.
package yamltree

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineError is a fault at a line of the file.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.message) }

func errorAt(line int, format string, args ...any) error {
	return &lineError{max(1, line), fmt.Sprintf(format, args...)}
}

// Read returns the file's one document, or nil if it has none or has a fault.
// Unless into is nil, it also fills that struct, and refuses keys that it lacks.
func (d *Decoder) Read(k Kind, data []byte, into any) *Node {
	root, err := k.read(data, into)
	if err != nil {
		d.Err = fmt.Errorf("%s:%w", d.File, err)
		return nil
	}
	return root
}

func (k Kind) read(data []byte, into any) (root *Node, err error) {
	if len(data) > k.MaxBytes {
		return nil, errorAt(1, "the %s is larger than %d KiB", k.Noun, k.MaxBytes>>10)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errorAt(1, "the %s is not UTF-8 text: save it as UTF-8", k.Noun)
	}
	// The library panics on some broken text, and no file may end the server.
	defer func() {
		if recover() != nil {
			root, err = nil, errorAt(1, "the %s is not valid YAML", k.Noun)
		}
	}()
	tokens := lexer.Tokenize(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if err := k.checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		line, message := fault(err)
		hint := "; put quotes around text with any of : * @ , #"
		if strings.HasSuffix(message, "must be specified") {
			hint = "; within brackets, put quotes around text that has a colon or comma"
		} else if strings.Contains(message, "already defined") {
			hint = ""
		}
		return nil, errorAt(line, "not valid YAML: %.200s%s", message, hint)
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, errorAt(doc.Body.GetToken().Position.Line, "a second document begins: keep one %s in a file", k.Noun)
		}
		body = doc.Body
		if root, err = (builder{k, map[string]*Node{}}).convert(body); err != nil {
			return nil, err
		}
	}
	if body != nil && into != nil {
		if err := yaml.NodeToValue(body, into, yaml.Strict()); err != nil {
			line, message := fault(err)
			return nil, errorAt(line, "%s", message)
		}
	}
	return root, nil
}

// fault gives the line and the message of an error from the YAML library.
func fault(err error) (line int, message string) {
	if placed, ok := errors.AsType[yaml.Error](err); ok && placed.GetToken() != nil {
		return placed.GetToken().Position.Line, placed.GetMessage()
	}
	return 1, err.Error()
}
