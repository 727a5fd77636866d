// Package group gathers records that come in any order into one message for each
// patient, in bounded memory.
package group

import (
	"encoding/binary"
	"math"

	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/spill"
)

const (
	// maxBins is how many runs of patients there are at most. One run's records
	// are in memory at a time.
	maxBins = 1024
	// binPatients is the fewest patients in a run.
	binPatients = 64
	// heldBytes is how much is kept in memory before it is spilled.
	heldBytes = 32 << 20
)

// A record is its type, its patient's number, the length of the rest, and the rest.
const (
	patientRecord = iota
	visitRecord
	eventRecord
	noteRecord

	headerBytes = 9
)

// Grouper is an [intake.Sink].
type Grouper struct {
	needs    intake.Needs
	concepts []*intake.Concept
	// measured tells of each concept whether it has had a value.
	measured []bool
	// patients holds the patients' own records, in order.
	patients *spill.Bins
	count    int32
	// others is made at the first record of another type, when the patients are
	// all known. Bin i is for the run of patients that starts at i × run.
	others *spill.Bins
	run    int32
	record []byte
}

// New returns an empty grouper, which the caller must close.
func New(needs intake.Needs) *Grouper {
	return &Grouper{needs: needs, patients: spill.NewBins(1, heldBytes/4)}
}

// Close discards what was spilled.
func (g *Grouper) Close() {
	g.patients.Close()
	if g.others != nil {
		g.others.Close()
	}
}

func (g *Grouper) begin(kind byte, patient int32, numbers ...int32) {
	g.record = binary.LittleEndian.AppendUint32(append(g.record[:0], kind), uint32(patient))
	g.record = append(g.record, 0, 0, 0, 0)
	for _, n := range numbers {
		g.record = binary.LittleEndian.AppendUint32(g.record, uint32(n))
	}
}

func (g *Grouper) end(patient int32) error {
	binary.LittleEndian.PutUint32(g.record[5:], uint32(len(g.record)-headerBytes))
	if g.record[0] == patientRecord {
		return g.patients.Append(0, g.record)
	}
	if g.others == nil {
		g.run = max(binPatients, g.count/maxBins+1)
		g.others = spill.NewBins(int(g.count/g.run+1), heldBytes)
	}
	return g.others.Append(int(patient/g.run), g.record)
}

func appendText[T string | []byte](record []byte, text T) []byte {
	return append(binary.LittleEndian.AppendUint32(record, uint32(len(text))), text...)
}

// Patient implements [intake.Sink].
func (g *Grouper) Patient(p *intake.Patient) error {
	var deceased int32
	if p.Deceased {
		deceased = 1
	}
	g.begin(patientRecord, g.count, int32(p.Birth), int32(p.Death), int32(p.AsOf), deceased)
	g.record = appendText(binary.LittleEndian.AppendUint64(g.record, math.Float64bits(p.Age)), p.ID)
	for _, text := range p.Fields {
		g.record = appendText(g.record, text)
	}
	g.count++
	return g.end(0)
}

// Visit implements [intake.Sink].
func (g *Grouper) Visit(v *intake.Visit) error {
	g.begin(visitRecord, v.Patient, int32(v.Date))
	g.record = append(g.record, v.ID...)
	return g.end(v.Patient)
}

// Concept implements [intake.Sink].
func (g *Grouper) Concept(c *intake.Concept) {
	g.concepts, g.measured = append(g.concepts, c), append(g.measured, false)
}

// Events implements [intake.Sink].
func (g *Grouper) Events(events []intake.Event) error {
	for i := range events {
		e := &events[i]
		g.begin(eventRecord, e.Patient, e.Concept, int32(e.Start), int32(e.End))
		if e.HasValue {
			if !g.measured[e.Concept] && g.needs.Measured != nil {
				g.measured[e.Concept] = true
				g.needs.Measured(g.concepts[e.Concept])
			}
			g.record = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(g.record, uint32(e.Second)), math.Float64bits(e.Value))
		}
		if err := g.end(e.Patient); err != nil {
			return err
		}
	}
	return nil
}

// Note implements [intake.Sink].
func (g *Grouper) Note(n *intake.Note) error {
	g.begin(noteRecord, n.Patient, int32(n.Date))
	g.record = append(g.record, n.Text...)
	return g.end(n.Patient)
}
