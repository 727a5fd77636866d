package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// column reads one field's pages.
type column struct {
	file  *File
	field *Field
	cell  []byte

	// The chunk's unread pages lie from at to end, and hold rowsLeft rows.
	at, end, rowsLeft int64
	codec             format.CompressionCodec
	dictionary        values
	// words is the dictionary as text, for each entry that has been used.
	words [][]byte

	// The page has rows cells. Levels is 0 for each null, and empty if there can be none.
	row, rows int
	levels    []byte
	// value counts the cells that were not null, each of which is in page, or
	// else has an index into the dictionary.
	value   int
	indexed bool
	indexes []int32
	page    values

	stored, unpacked, text []byte
}

func (c *column) start(group *format.RowGroup) error {
	chunk := &group.Columns[c.field.leaf]
	m := &chunk.MetaData
	if chunk.FilePath != "" {
		return errors.New("the values are in another file: read the folder of parts")
	}
	if c.at = m.DataPageOffset; m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < c.at || c.at == 0) {
		c.at = m.DictionaryPageOffset
	}
	c.end, c.rowsLeft, c.codec = min(c.at+m.TotalCompressedSize, c.file.size), group.NumRows, m.Codec
	c.row, c.rows, c.words = 0, 0, c.words[:0]
	if m.NumValues != group.NumRows {
		return errDamaged
	}
	return nil
}

// next moves to the next row's cell.
func (c *column) next() (err error) {
	for c.row == c.rows {
		if err := c.readPage(); err != nil {
			return err
		}
	}
	if c.row++; len(c.levels) > 0 && c.levels[c.row-1] == 0 {
		c.cell = nil
		return nil
	}
	if c.value++; !c.indexed {
		c.cell, err = c.field.texts.text(&c.text, &c.page, c.value-1)
		return err
	}
	i := int(c.indexes[c.value-1])
	if uint(i) >= uint(len(c.words)) {
		return errDamaged
	}
	if c.words[i] == nil {
		if c.words[i], err = c.field.texts.text(&c.text, &c.dictionary, i); c.field.texts.write != nil {
			c.words[i] = bytes.Clone(c.words[i])
		}
	}
	c.cell = c.words[i]
	return err
}

// readHeader reads more and more until it has all of a page's header, whose
// statistics may hold whole cells.
func (c *column) readHeader() (h format.PageHeader, err error) {
	for length := int64(256); ; length *= 16 {
		if c.stored, err = c.file.read(c.stored, c.at, min(length, c.end-c.at)); err != nil {
			return h, err
		}
		n, err := decodeThrift(c.stored, &h)
		if err == nil || length >= min(c.end-c.at, maxPageBytes/16) {
			c.at += int64(n)
			return h, err
		}
	}
}

func (c *column) readPage() (err error) {
	defer survive(&err)
	h, err := c.readHeader()
	if err != nil {
		return err
	}
	if max(h.CompressedPageSize, h.UncompressedPageSize) > maxPageBytes {
		return errLargePage
	}
	if c.stored, err = c.file.read(c.stored, c.at, int64(h.CompressedPageSize)); err != nil {
		return err
	}
	c.at += int64(len(c.stored))
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(c.stored) {
		return errDamaged
	}
	switch size := int(h.UncompressedPageSize); h.Type {
	case format.DictionaryPage:
		return c.readDictionary(&h.DictionaryPageHeader.V, size)
	case format.DataPage:
		return c.readV1(&h.DataPageHeader.V, size)
	case format.DataPageV2:
		return c.readV2(&h.DataPageHeaderV2.V, size)
	}
	return nil
}

func (c *column) readDictionary(h *format.DictionaryPageHeader, size int) error {
	data, err := unpack(&c.unpacked, c.stored, size, c.codec)
	if err != nil {
		return err
	}
	if h.NumValues > maxPageValues {
		return errLargePage
	}
	if err := c.dictionary.decode(c.field.element, format.Plain, data, int(h.NumValues)); err != nil {
		return err
	}
	c.words = append(c.words[:0], make([][]byte, h.NumValues)...)
	return nil
}

func (c *column) optional() bool { return c.field.element.RepetitionType.V == format.Optional }

func (c *column) readV1(h *format.DataPageHeader, size int) error {
	data, err := unpack(&c.unpacked, c.stored, size, c.codec)
	if err != nil {
		return err
	}
	var levels []byte
	if c.optional() {
		if h.DefinitionLevelEncoding != format.RLE {
			return unsupported(h.DefinitionLevelEncoding)
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		levels, data = data[4:end], data[end:]
	}
	return c.decode(int(h.NumValues), h.Encoding, levels, data)
}

func (c *column) readV2(h *format.DataPageHeaderV2, size int) (err error) {
	from := int(h.RepetitionLevelsByteLength)
	end := from + int(h.DefinitionLevelsByteLength)
	levels, data := c.stored[from:end], c.stored[end:]
	if h.IsCompressed.V || !h.IsCompressed.Valid {
		if data, err = unpack(&c.unpacked, data, size-end, c.codec); err != nil {
			return err
		}
	}
	return c.decode(int(h.NumValues), h.Encoding, levels, data)
}

func (c *column) decode(rows int, encoding format.Encoding, levels, data []byte) (err error) {
	if c.rowsLeft -= int64(rows); rows < 0 || c.rowsLeft < 0 {
		return errDamaged
	} else if rows > maxPageValues {
		return errLargePage
	}
	present := rows
	if c.optional() {
		if levels, err = cutRuns(levels, 1, rows); err != nil {
			return err
		}
		if c.levels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(c.levels[:0], levels); err != nil || len(c.levels) < rows {
			return errDamaged
		}
		for _, level := range c.levels[:rows] {
			if level == 0 {
				present--
			}
		}
	}
	c.indexed = encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // Spark still writes it.
	switch {
	case present == 0:
	case c.indexed:
		err = c.decodeIndexes(data, present)
	default:
		err = c.page.decode(c.field.element, encoding, data, present)
	}
	if err == nil {
		c.row, c.rows, c.value = 0, rows, 0
	}
	return err
}

func (c *column) decodeIndexes(data []byte, n int) error {
	width := int(data[0])
	runs, err := cutRuns(data[1:], width, n)
	if err != nil {
		return err
	}
	if c.indexes, err = (&rle.Encoding{BitWidth: width}).DecodeInt32(c.indexes[:0], runs); err != nil || len(c.indexes) < n {
		return errDamaged
	}
	return nil
}

func unsupported(what fmt.Stringer) error {
	return fmt.Errorf("%v is not supported here: export the file again with the default settings of a current tool", what)
}
