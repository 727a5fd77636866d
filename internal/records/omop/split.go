package omop

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/accrual/accrual/internal/dates"
)

// splits undoes what the model does to a code such as E11.22, which maps to two
// standard concepts: its one record becomes two rows, perhaps in two tables.
type splits struct {
	// sources holds the source concepts that have several standard concepts.
	sources map[int64]bool
	// counts has, for a hash of a patient, day, visit and source code, how many
	// records there are. For that with a standard concept, it has how many rows.
	counts map[uint64]int32
}

func (s *splits) find(pairs map[[2]int64]struct{}) {
	seen := map[int64]bool{}
	for pair := range pairs {
		if source := pair[0]; source != 0 && pair[1] != 0 {
			if seen[source] {
				s.sources[source] = true
			}
			seen[source] = true
		}
	}
}

var splitSeed = maphash.MakeSeed()

// repeatsRecord reports whether an earlier row stands for this row's record. There
// are as many records as the commonest of their standard concepts has rows.
func (t *eventTable) repeatsRecord(day dates.Date) bool {
	t.key = binary.LittleEndian.AppendUint32(t.key[:0], uint32(day))
	for _, column := range [...]int{t.person, t.visit, t.source, t.sourceValue} {
		t.key = append(append(t.key, t.Cell(column)...), 0)
	}
	record := maphash.Bytes(splitSeed, t.key)
	t.key = append(t.key, t.Cell(t.standard)...)
	row, counts := maphash.Bytes(splitSeed, t.key), t.splits.counts
	if counts[row]++; counts[row] <= counts[record] {
		return true
	}
	counts[record]++
	return false
}
