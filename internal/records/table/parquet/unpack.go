package parquet

import (
	"bytes"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

// unpack decompresses a page to the size that its header gives, and no further.
// It keeps its room in buf.
func unpack(buf *[]byte, src []byte, size int, codec format.CompressionCodec) ([]byte, error) {
	if codec == format.Uncompressed {
		return src, nil
	}
	*buf = resize(*buf, size)
	dst, n := *buf, 0
	var err error
	switch {
	case size == 0:
	case codec == format.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == size {
			_, err = s2.Decode(dst, src)
		}
	case codec == format.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			dst, err = decoder.DecodeAll(src, dst[:0])
			n = len(dst)
		}
	case codec == format.Gzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			n, err = readWhole(r, dst)
		}
	case codec == format.Brotli:
		n, err = readWhole(brotli.NewReader(bytes.NewReader(src)), dst)
	case codec == format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return nil, unsupported(codec)
	}
	if err != nil || n != size {
		return nil, errDamaged
	}
	return dst, nil
}

// readWhole fills dst and reads on, since a stream is checked at its end.
func readWhole(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}
