package yamltree

import (
	"slices"

	"github.com/goccy/go-yaml/token"
)

// Kind is a sort of file, with the limits that are its own.
type Kind struct {
	// Noun names it in messages, such as "recipe".
	Noun string
	// MaxKeys bounds one mapping, and MaxValues the whole, counting an alias as
	// all that it stands for.
	MaxBytes, MaxKeys, MaxValues int
	// NoAnchors refuses anchors and aliases.
	NoAnchors bool
}

// Limits on every kind. The YAML parser copies the whole token list for each
// empty value and each document, recurses for each key, and stores the path of
// keys with every value, so these are checked on the tokens beforehand.
const (
	maxTokens  = 400_000
	maxDepth   = 32
	maxMerged  = 1000
	maxPath    = 400
	maxEmpty   = 1000
	maxAnchors = 1000
	// maxMarkers allows a directive, and the start and end of one document.
	maxMarkers = 4
)

// level is a list or mapping that is open at some token.
type level struct {
	// column is where the entries of a block begin, and 0 within brackets.
	column int
	// keys is their number so far, and keyLength that of the last in bytes.
	keys, keyLength int
	// bare is set in { } until an entry's colon.
	braces, bare bool
}

// gauge measures a file token by token.
type gauge struct {
	levels                  []level
	empty, anchors, markers int
}

func (k Kind) checkTokens(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return errorAt(1, "the %s has more than %d values and marks", k.Noun, maxTokens)
	}
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t *token.Token) bool { return t.Type == token.CommentType })
	g := gauge{levels: []level{{column: -1}}}
	for i, t := range tokens {
		line := t.Position.Line
		if t.Type == token.TagType || t.Type == token.MappingKeyType {
			return errorAt(line, "a %s takes no YAML tags or marks such as %.40q: remove it, or put the value in quotes", k.Noun, t.Value)
		}
		if k.NoAnchors && (t.Type == token.AnchorType || t.Type == token.AliasType) {
			return errorAt(line, "a %s takes no YAML anchors or aliases: put quotes around text that begins with & or *", k.Noun)
		}
		if t.Type == token.SequenceEntryType && g.top().column == 0 {
			return errorAt(line, "a dash begins an entry within brackets: remove it, or put the value in quotes")
		}
		g.step(tokens[max(0, i-1)], t, tokens[min(i+1, len(tokens)-1)])
		path := 0
		for _, l := range g.levels {
			path += l.keyLength
		}
		switch {
		case len(g.levels) > maxDepth+1:
			return errorAt(line, "the %s is nested more than %d deep", k.Noun, maxDepth)
		case g.top().keys > k.MaxKeys:
			return errorAt(line, "a mapping has more than %d keys", k.MaxKeys)
		case path > maxPath:
			return errorAt(line, "the keys that lead to a value are longer than %d bytes", maxPath)
		case g.empty > maxEmpty:
			return errorAt(line, "more than %d keys or list entries have no value", maxEmpty)
		case g.anchors > maxAnchors:
			return errorAt(line, "the %s has more than %d anchors", k.Noun, maxAnchors)
		case g.markers > maxMarkers:
			return errorAt(line, "a second document begins: keep one %s in a file", k.Noun)
		}
	}
	return nil
}

func (g *gauge) top() *level { return &g.levels[len(g.levels)-1] }

func (g *gauge) step(before, t, after *token.Token) {
	inBrackets := g.top().column == 0
	switch t.Type {
	case token.AnchorType:
		g.anchors++
	case token.DocumentHeaderType, token.DocumentEndType, token.DirectiveType:
		g.markers++
	case token.SequenceStartType, token.MappingStartType:
		braces := t.Type == token.MappingStartType
		g.levels = append(g.levels, level{braces: braces, bare: braces})
	case token.CollectEntryType, token.SequenceEndType, token.MappingEndType:
		if g.top().bare && before.Type != token.CollectEntryType || before.Type == token.MappingValueType {
			g.empty++
		}
		if g.top().bare = g.top().braces; inBrackets && t.Type != token.CollectEntryType {
			g.levels = g.levels[:len(g.levels)-1]
		}
	case token.SequenceEntryType:
		g.enter(t.Position.Column)
		if after.Position.Column <= t.Position.Column {
			g.empty++
		}
	case token.MappingValueType:
		column := before.Position.Column
		if !inBrackets {
			g.enter(column)
		}
		l := g.top()
		l.keys, l.keyLength, l.bare = l.keys+1, len(before.Value), false
		// A list may begin in the column of its key.
		if after.Position.Column < column || after.Position.Column == column && after.Type != token.SequenceEntryType {
			g.empty++
		}
	}
}

// enter moves to the block whose entries begin in column.
func (g *gauge) enter(column int) {
	column = max(1, column)
	for g.top().column > column {
		g.levels = g.levels[:len(g.levels)-1]
	}
	if g.top().column < column {
		g.levels = append(g.levels, level{column: column})
	}
}
