package chart

import (
	"math/rand/v2"

	"github.com/accrual/accrual/internal/simulate/scenario"
)

// dice is a seeded source of chance.
type dice struct {
	*rand.Rand
	source *rand.PCG
}

func newDice() dice {
	source := new(rand.PCG)
	return dice{rand.New(source), source}
}

// seed starts one of a patient's streams. Neighbouring PCG states give related
// numbers, so a first draw makes the state.
func (d dice) seed(s *Setting, number int, stream uint64) {
	d.source.Seed(s.Seed, uint64(number)<<16|uint64(s.Hospital.Number)<<8|stream)
	d.source.Seed(d.source.Uint64(), d.source.Uint64())
}

func (d dice) chance(p float64) bool { return p > 0 && d.Float64() < p }

// day returns a day from low through high, or low if there is none.
func (d dice) day(low, high Day) Day { return low + Day(d.IntN(int(max(0, high-low))+1)) }

func (d dice) days(r scenario.Range) Day { return d.day(Day(r[0]), Day(r[1])) }

func pick[T any](d dice, items []T) T { return items[d.IntN(len(items))] }

func shuffle[T any](d dice, items []T) {
	d.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
