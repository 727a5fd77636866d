package tables

import (
	"strconv"
	"strings"
	"time"
)

// delimited writes CSV or TSV, quoting as RFC 4180 does.
type delimited struct {
	file      *File
	columns   []column
	separator byte
	quoted    string
	line      []byte
}

func newDelimited(file *File, columns []column, separator byte) *delimited {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	_, _ = file.WriteString(strings.Join(names, string(separator)) + "\n") // The buffer keeps its first error.
	return &delimited{file: file, columns: columns, separator: separator, quoted: "\"\r\n" + string(separator)}
}

func (d *delimited) write(row []Cell) error {
	line := d.line[:0]
	for i := range row {
		if row[i].set {
			line = d.append(line, &row[i], d.columns[i].kind)
		}
		line = append(line, d.separator)
	}
	line[len(line)-1], d.line = '\n', line
	_, err := d.file.Write(line)
	return err
}

func (d *delimited) append(line []byte, c *Cell, k kind) []byte {
	switch k {
	case text:
		if !strings.ContainsAny(c.text, d.quoted) {
			return append(line, c.text...)
		}
		return append(append(append(line, '"'), strings.ReplaceAll(c.text, `"`, `""`)...), '"')
	case integer:
		return strconv.AppendInt(line, c.integer, 10)
	case number:
		return strconv.AppendFloat(line, c.number, 'f', -1, 64)
	case boolean:
		return strconv.AppendBool(line, c.integer != 0)
	}
	// RFC 3339 is the one layout with a fast path, and holds both of ours.
	start := len(line)
	line = c.time().AppendFormat(line, time.RFC3339)
	if !c.timed(k) {
		return line[:start+len(time.DateOnly)]
	}
	line[start+len(time.DateOnly)] = ' '
	return line[:start+len(time.DateTime)]
}

func (d *delimited) finish(bool) error { return nil }
