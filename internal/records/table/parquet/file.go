// Package parquet reads the flat columns of a Parquet file as text, a page at a
// time.
//
// The metadata and the encodings are parquet-go's. Its file reader is not used,
// because it allocates whatever a damaged file declares.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// Limits on a file.
const (
	maxFooterBytes = 128 << 20
	maxPageBytes   = 512 << 20
	maxPageValues  = 32 << 20
)

var (
	errDamaged   = errors.New("the Parquet file is damaged: copy or export it again")
	errCutShort  = errors.New("the Parquet file is cut short: copy or export it again")
	errEncrypted = errors.New("the Parquet file is encrypted: export it without encryption")
	errLargePage = fmt.Errorf("a page is damaged, or holds more than %d MiB or %d values: export the file again, with smaller row groups", maxPageBytes>>20, maxPageValues)
	errNested    = errors.New("is a list, map or struct: export it as one value in each row")
)

// File is an open Parquet file.
type File struct {
	// Fields are the top-level columns.
	Fields []Field

	data   io.ReaderAt
	size   int64
	groups []format.RowGroup
}

// Field is a top-level column.
type Field struct {
	Name string
	// Number is set when the cells are numbers, written with a decimal point.
	Number bool
	// Unreadable says why the cells have no text, continuing a sentence that
	// begins with the column.
	Unreadable error

	element *format.SchemaElement
	// leaf is the position of the column's chunk in a row group.
	leaf  int
	texts textFormat
}

// survive turns the panic of a decoder that was given damaged bytes into an error.
func survive(err *error) {
	if recover() != nil {
		*err = errDamaged
	}
}

// Open reads a file's footer.
func Open(data io.ReaderAt, size int64) (f *File, err error) {
	defer survive(&err)
	f = &File{data: data, size: size}
	tail, err := f.read(nil, size-8, 8)
	length := int64(0)
	switch {
	case err != nil && size >= 8:
		return nil, err
	case size >= 8 && string(tail[4:]) == "PARE":
		return nil, errEncrypted
	case size < 8 || string(tail[4:]) != "PAR1":
		return nil, errCutShort
	default:
		length = int64(binary.LittleEndian.Uint32(tail))
	}
	if length > maxFooterBytes {
		return nil, fmt.Errorf("the Parquet footer is damaged, or larger than %d MiB", maxFooterBytes>>20)
	}
	footer, err := f.read(nil, size-8-length, length)
	if err != nil {
		return nil, err
	}
	var metadata format.FileMetaData
	switch n, err := decodeThrift(footer, &metadata); {
	case err != nil:
		return nil, err
	case n < len(footer) && metadata.EncryptionAlgorithm.Value != nil:
		return nil, errEncrypted
	}
	f.groups = metadata.RowGroups
	return f, f.readSchema(&metadata)
}

func (f *File) readSchema(metadata *format.FileMetaData) error {
	schema, leaves := metadata.Schema, 0
	zones := arrowZones(metadata.KeyValueMetadata)
	for at := 1; at < len(schema); {
		e := &schema[at]
		field := Field{Name: e.Name, element: e, leaf: leaves, Unreadable: errNested}
		if e.NumChildren.V == 0 && e.Type.Valid && e.RepetitionType.V != format.Repeated {
			field.texts, field.Unreadable = formatOf(e, zones[e.Name])
			field.Number = field.texts.number
		}
		for pending := 1; pending > 0; at++ {
			if schema[at].NumChildren.V == 0 && schema[at].Type.Valid {
				leaves++
			}
			pending += int(schema[at].NumChildren.V) - 1
		}
		f.Fields = append(f.Fields, field)
	}
	if len(f.Fields) != int(schema[0].NumChildren.V) {
		return errDamaged
	}
	rows := int64(0)
	for _, group := range f.groups {
		if len(group.Columns) != leaves || group.NumRows < 0 {
			return errDamaged
		}
		rows += group.NumRows
	}
	// Some writers leave the total at 0.
	if rows != metadata.NumRows && metadata.NumRows != 0 {
		return errDamaged
	}
	return nil
}

// read returns a part of the file, in buf if it has room.
func (f *File) read(buf []byte, at, length int64) ([]byte, error) {
	if at < 0 || length < 0 || length > f.size-at {
		return nil, errDamaged
	}
	buf = resize(buf, int(length))
	if n, err := f.data.ReadAt(buf, at); n < len(buf) {
		return nil, err
	}
	return buf, nil
}

// resize leaves room past the end, where the decoders' vector loads may reach.
func resize(buf []byte, n int) []byte {
	const slack = 64
	if cap(buf) < n+slack {
		return make([]byte, n, n+n/8+slack)
	}
	return buf[:n]
}
