package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/accrual/accrual/internal/spill"
)

// format is how a table is stored, once it is unpacked.
type format uint8

const (
	delimitedFormat format = iota
	parquetFormat
	workbookFormat
)

// maxSpillBytes bounds the copy of a Parquet file or workbook that is gzipped or piped.
const maxSpillBytes = 16 << 30

// input is an opened source.
type input struct {
	format format
	// stream gives the unpacked bytes from the top.
	stream *bufio.Reader
	// direct is the file, where it can be read at any place as it is.
	direct randomFile
	meter  meter
	files  []io.Closer
}

type randomFile interface {
	io.ReaderAt
	io.Seeker
}

func openInput(source Source, progress func(int64)) (*input, error) {
	file, err := source.Open()
	if err != nil {
		return nil, err
	}
	in := &input{files: []io.Closer{file}, meter: meter{stream: file, report: progress}}
	unpacked, err := Decompress(&in.meter)
	if err == nil {
		if _, packed := unpacked.(gunzip); !packed && !source.Pipe {
			in.direct, _ = file.(randomFile)
		}
		in.stream = bufio.NewReaderSize(unpacked, readSize)
		in.format, err = recognise(in.stream)
	}
	if err != nil {
		in.close()
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return in, nil
}

func (in *input) close() {
	for _, file := range in.files {
		_ = file.Close()
	}
}

func recognise(r *bufio.Reader) (format, error) {
	top, err := r.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(top, []byte(magic)) }
	switch {
	// A header may begin with the same letters, but no control character follows them.
	case (starts("PAR1") || starts("PARE")) && bytes.ContainsFunc(top, func(c rune) bool { return c < '\t' || c > '\r' && c < ' ' }):
		return parquetFormat, nil
	case starts("PK\x03\x04"):
		return workbookFormat, nil
	case starts("\xd0\xcf\x11\xe0"):
		return 0, errors.New("the workbook is an old .xls file, or has a password: save it as .xlsx with no password, or as CSV")
	case starts(gzipMagic), starts("\x28\xb5\x2f\xfd"), starts("\xfd7zXZ"), starts("7z\xbc\xaf"), starts("BZh") && bytes.HasSuffix(top, []byte("1AY&")):
		return 0, errors.New("the file is compressed, and not just with gzip: unpack it")
	}
	return delimitedFormat, nil
}

// random gives the unpacked bytes at any place, from a nameless copy if need be.
func (in *input) random() (io.ReaderAt, int64, error) {
	if in.direct != nil {
		size, err := in.direct.Seek(0, io.SeekEnd)
		in.meter.file, in.meter.size = in.direct, size
		return &in.meter, size, err
	}
	file, err := spill.File("")
	if err != nil {
		return nil, 0, err
	}
	in.files = append(in.files, file)
	size, err := io.Copy(file, io.LimitReader(in.stream, maxSpillBytes+1))
	if size > maxSpillBytes {
		err = fmt.Errorf("the file is larger than %d GiB: unpack it, and give its path", maxSpillBytes>>30)
	}
	return file, size, err
}

// meter reports how much of a stored file has been read.
type meter struct {
	stream io.Reader
	report func(int64)
	done   int64
	// A file that is read at any place has parts that are read twice or never, so
	// its count is held to its size.
	file io.ReaderAt
	size int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.stream.Read(p)
	m.add(int64(n))
	return n, err
}

func (m *meter) ReadAt(p []byte, at int64) (int, error) {
	n, err := m.file.ReadAt(p, at)
	m.add(min(int64(n), m.size-m.done))
	return n, err
}

// finish counts what was passed over.
func (m *meter) finish() { m.add(m.size - m.done) }

func (m *meter) add(n int64) {
	if n > 0 && m.report != nil {
		m.done += n
		m.report(n)
	}
}
