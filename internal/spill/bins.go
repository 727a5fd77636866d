package spill

import (
	"fmt"
	"os"
	"slices"
)

// Bins is numbered lists of bytes that share a bound on memory. It has no file
// until it needs one.
type Bins struct {
	limit, held int
	bins        []bin
	file        *os.File
	size        int64
}

type bin struct {
	// blocks are in the file, and come before tail.
	blocks []block
	tail   []byte
}

type block struct {
	at     int64
	length int
}

// NewBins returns n empty bins that hold about limit bytes in memory.
func NewBins(n, limit int) *Bins { return &Bins{limit: limit, bins: make([]bin, n)} }

// Append adds a record to a bin. A record is never split between blocks.
func (b *Bins) Append(n int, record []byte) error {
	b.bins[n].tail = append(b.bins[n].tail, record...)
	if b.held += len(record); b.held < b.limit {
		return nil
	}
	return b.flush()
}

func (b *Bins) flush() (err error) {
	if b.file == nil {
		if b.file, err = File(""); err != nil {
			return err
		}
	}
	for i := range b.bins {
		bin := &b.bins[i]
		if len(bin.tail) == 0 {
			continue
		}
		if _, err := b.file.Write(bin.tail); err != nil {
			return fmt.Errorf("spilling to the temporary folder: %w", err)
		}
		bin.blocks = append(bin.blocks, block{b.size, len(bin.tail)})
		b.size += int64(len(bin.tail))
		// Sorted input fills one bin after another, and each must not keep its room.
		if bin.tail = bin.tail[:0]; len(b.bins) > 1 && cap(bin.tail) > 4*b.limit/len(b.bins) {
			bin.tail = nil
		}
	}
	b.held = 0
	return nil
}

// Drain passes a bin's bytes to visit in order, as blocks of whole records that
// are valid during the call, and empties it.
func (b *Bins) Drain(n int, visit func(block []byte) error) error {
	bin := b.bins[n]
	b.bins[n].blocks, b.bins[n].tail = nil, nil
	b.held -= len(bin.tail)
	var buffer []byte
	for _, block := range bin.blocks {
		buffer = slices.Grow(buffer[:0], block.length)[:block.length]
		if _, err := b.file.ReadAt(buffer, block.at); err != nil {
			return fmt.Errorf("reading back from the temporary folder: %w", err)
		}
		if err := visit(buffer); err != nil {
			return err
		}
	}
	return visit(bin.tail)
}

// Close discards the file.
func (b *Bins) Close() {
	if b.file != nil {
		_ = b.file.Close()
	}
}
