package intake

import "github.com/accrual/accrual/internal/dates"

// Selection narrows an input to some of its subjects.
type Selection struct {
	// AsOf has an entry for each subject's id: its own as-of date, or 0. A visit
	// keeps its own date.
	AsOf map[string]dates.Date
	// Visits tells that the ids are those of visits.
	Visits bool
	// Found counts the ids that the last reading met.
	Found int
}

// selecting passes on what belongs to a selection, with the patients numbered anew.
type selecting struct {
	Sink
	*Selection
	// numbers holds -1 for a patient who is left out.
	numbers []int32
	kept    int32
}

func (s *selecting) Patient(p *Patient) error {
	if !s.Visits {
		asOf, ok := s.AsOf[string(p.ID)]
		if !ok {
			s.numbers = append(s.numbers, -1)
			return nil
		}
		if s.Found++; asOf != 0 {
			own := *p
			own.AsOf, p = asOf, &own
		}
	}
	s.numbers = append(s.numbers, s.kept)
	s.kept++
	return s.Sink.Patient(p)
}

func (s *selecting) Visit(v *Visit) error {
	if s.Visits {
		if _, ok := s.AsOf[string(v.ID)]; !ok {
			return nil
		}
		s.Found++
	}
	if v.Patient = s.numbers[v.Patient]; v.Patient < 0 {
		return nil
	}
	return s.Sink.Visit(v)
}

func (s *selecting) Events(events []Event) error {
	kept := events[:0]
	for _, e := range events {
		if e.Patient = s.numbers[e.Patient]; e.Patient >= 0 {
			kept = append(kept, e)
		}
	}
	return s.Sink.Events(kept)
}

func (s *selecting) Note(n *Note) error {
	if n.Patient = s.numbers[n.Patient]; n.Patient < 0 {
		return nil
	}
	return s.Sink.Note(n)
}
