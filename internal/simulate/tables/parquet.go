package tables

import (
	"slices"

	"github.com/parquet-go/parquet-go"
)

// groupBytes bounds the values of a row group, which the library holds in memory.
const groupBytes = 64 << 20

type parquetTable struct {
	writer  *parquet.GenericWriter[any]
	columns []column
	rows    []parquet.Row
	// values backs the rows not yet handed to the library.
	values []parquet.Value
	size   int
}

// ordered is a group whose columns keep their order, where the library's sorts them.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

func newParquet(file *File, columns []column) *parquetTable {
	root := ordered{Group: parquet.Group{}}
	for _, c := range columns {
		root.Group[c.name] = parquet.Optional(parquetNode(c.kind))
		root.fields = append(root.fields, parquet.Group{c.name: root.Group[c.name]}.Fields()...)
	}
	writer := parquet.NewGenericWriter[any](file, parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy))
	return &parquetTable{writer: writer, columns: columns}
}

func parquetNode(k kind) parquet.Node {
	switch k {
	case text:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case integer:
		return parquet.Int(64)
	case number:
		return parquet.Leaf(parquet.DoubleType)
	case boolean:
		return parquet.Leaf(parquet.BooleanType)
	case date:
		return parquet.Date()
	default:
		return parquet.TimestampAdjusted(parquet.Microsecond, false)
	}
}

func parquetValue(c *Cell, k kind) parquet.Value {
	switch k {
	case text:
		return parquet.ByteArrayValue([]byte(c.text))
	case integer:
		return parquet.Int64Value(c.integer)
	case number:
		return parquet.DoubleValue(c.number)
	case boolean:
		return parquet.BooleanValue(c.integer != 0)
	case date:
		return parquet.Int32Value(int32(c.integer / secondsPerDay))
	default:
		return parquet.Int64Value(c.time().UnixMicro())
	}
}

func (p *parquetTable) write(row []Cell) error {
	start := len(p.values)
	for i := range row {
		value := parquet.NullValue().Level(0, 0, i)
		if row[i].set {
			value = parquetValue(&row[i], p.columns[i].kind).Level(0, 1, i)
		}
		p.values, p.size = append(p.values, value), p.size+8+len(row[i].text)
	}
	if p.rows = append(p.rows, slices.Clip(p.values[start:])); len(p.rows) < 512 {
		return nil
	}
	return p.flush()
}

func (p *parquetTable) flush() error {
	_, err := p.writer.WriteRows(p.rows)
	p.rows, p.values = p.rows[:0], p.values[:0]
	if err == nil && p.size >= groupBytes {
		p.size, err = 0, p.writer.Flush()
	}
	return err
}

func (p *parquetTable) finish(complete bool) error {
	if !complete {
		return nil
	}
	if err := p.flush(); err != nil {
		return err
	}
	return p.writer.Close()
}
