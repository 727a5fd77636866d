package training

import "github.com/accrual/accrual/internal/fault"

// Header gives the position of each column of a ready table.
type Header map[string]int

// NewHeader refuses a name that is there twice.
func NewHeader(columns []string) (Header, error) {
	h := make(Header, len(columns))
	for i, name := range columns {
		if h[name] = i; len(h) == i {
			return nil, fault.Invalid.Errorf("the table has two columns named %.200q", name)
		}
	}
	return h, nil
}

// Find returns the positions of some columns. Its error says that reader needs them.
func (h Header) Find(columns []string, reader string) ([]int, error) {
	positions := make([]int, len(columns))
	for i, name := range columns {
		var ok bool
		if positions[i], ok = h[name]; !ok {
			return nil, fault.Invalid.Errorf("the table has no column %.200q, which %s reads", name, reader)
		}
	}
	return positions, nil
}
