package features

import (
	"slices"

	"github.com/accrual/accrual/internal/codes"
)

// concept is what an event's codes mean to a plan.
type concept struct {
	// features are the matcher's sets that count it.
	features []int32
	// covered is the data that it supplies. foreign is the data that it is, in
	// a system that the model does not know.
	covered, foreign dataSet
	// problem says why it is unusable, if the model could have wanted it.
	problem counter
	// lasts is set when it runs until its end date.
	lasts bool
}

// resolver merges an event's codings into one concept.
type resolver struct {
	merged   concept
	excepted []int32
	ruledOut bool
	// moment is set by a coding that is not a medication's.
	moment bool
}

func (r *resolver) add(p *Plan, code codes.Code) {
	covered, kind := p.covers[code.System], code.System.Kind()
	r.moment = r.moment || kind != codes.Medications && !code.System.General()
	problem := none
	switch {
	case covered == 0 && kind != codes.Other && p.ofKind[kind] == 0:
	case code.Status == codes.NoCode:
		problem = noCode
	case code.Status == codes.NoSystem:
		problem = noSystem
	case code.Status == codes.Malformed:
		problem = malformed
	case covered != 0:
		r.merged.covered |= covered
		match := p.matcher.Match(code)
		r.merged.features, r.excepted = union(r.merged.features, match.In), union(r.excepted, match.Out)
	case kind != codes.Other:
		r.merged.foreign |= p.ofKind[kind]
		problem = uncovered
	default:
		problem = unknownSystem
	}
	r.ruledOut = r.ruledOut || code.Status == codes.RuledOut
	r.merged.problem = max(r.merged.problem, problem)
}

// concept returns the result. One usable coding makes the event usable, and one
// that is excepted or ruled out keeps it from counting.
func (r *resolver) concept() concept {
	c := r.merged
	c.lasts = !r.moment
	if c.covered != 0 {
		c.foreign, c.problem = 0, none
	}
	if r.ruledOut {
		c.features = nil
	} else if len(r.excepted) > 0 && len(c.features) > 0 {
		c.features = slices.DeleteFunc(slices.Clone(c.features), func(f int32) bool {
			_, found := slices.BinarySearch(r.excepted, f)
			return found
		})
	}
	return c
}

// union merges sorted lists, and changes neither.
func union(a, b []int32) []int32 {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 || slices.Equal(a, b) {
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
