package study

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/server/api"
)

// result is what a model makes of one chart, whatever the cutoff.
type result struct {
	lot int64
	// score is infinite where a gate decides, and NaN where there is none.
	score float64
	// doubtful is a record that cannot rule its patient out.
	doubtful bool
}

// resultOf passes over the model's own cutoff, since the study has another.
func resultOf(lot int64, s api.Scored) result {
	r := result{lot: lot, score: s.Prediction.GetScore(), doubtful: s.Incomplete}
	switch {
	case s.Prediction.GetError() != nil:
		r.score, r.doubtful = math.NaN(), true
	case s.Prediction.GetDecision() == accrualv1.Decision_DECISION_EXCLUDED:
		r.score, r.doubtful = math.Inf(-1), false
	case pipeline.Decides(s.Gate):
		_, r.score = pipeline.GateScore(s.Gate)
	}
	return r
}

func (r result) decide(v version) accrualv1.Decision {
	// A gate's decision needs no cutoff, and nor does the lack of a score.
	if v.Number == 0 || v.Cutoff == nil && !math.IsInf(r.score, 0) && !math.IsNaN(r.score) {
		return accrualv1.Decision_DECISION_UNSPECIFIED
	}
	return pipeline.Decide(nil, &recipe.Cutoff{Score: new(v.Cutoff.GetScore())}, r.score, r.doubtful)
}

func (r result) show(c *accrualv1.Chart, v version) {
	switch c.Version, c.Decision, c.Score = uint32(v.Number), r.decide(v), &r.score; {
	case math.IsNaN(r.score):
		c.Score = nil
	case math.IsInf(r.score, 0):
		c.Score = new(max(0, math.Copysign(1, r.score)))
	}
}

// best orders results for review. Equal scores go by a hash of the lot: by the lot
// itself, ranked review would strip the charts that are next to be drawn at random.
func best(a, b result) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(scramble(a.lot), scramble(b.lot)))
}

// scramble is one to one, as the multiplier is odd.
func scramble(lot int64) uint64 {
	x := uint64(lot) * 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0x9e3779b97f4a7c15
}

// A stored result is its lot, whose top bit is doubtful, and its score: little-endian.
const resultBytes = 16

func encode(results []result) []byte {
	data := make([]byte, 0, resultBytes*len(results))
	for _, r := range results {
		word := uint64(r.lot)
		if r.doubtful {
			word |= 1 << 63
		}
		data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, word), math.Float64bits(r.score))
	}
	return data
}

func appendDecoded(results []result, data []byte) []result {
	results = slices.Grow(results, len(data)/resultBytes)
	for ; len(data) >= resultBytes; data = data[resultBytes:] {
		word := binary.LittleEndian.Uint64(data)
		results = append(results, result{int64(word &^ (1 << 63)), math.Float64frombits(binary.LittleEndian.Uint64(data[8:])), word>>63 == 1})
	}
	return results
}

// results decodes the rows that a query gives, in order.
func (t txn) results(query string, args ...any) (results []result, err error) {
	var data []byte
	err = t.each(query, []any{&data}, func() error {
		results = appendDecoded(results, data)
		return nil
	}, args...)
	return results, err
}

// findResults gives each chart its result from the last screening, if it has one there.
func (st *study) findResults(charts []*chart) error {
	if st.Ranked.Version.Number == 0 {
		return nil
	}
	byPart := map[int][]*chart{}
	for _, c := range charts {
		if part := st.Ranked.partOf(c.lot); c.result == nil {
			byPart[part] = append(byPart[part], c)
		}
	}
	for part, charts := range byPart {
		results, err := st.results(`SELECT results FROM study_scores WHERE study = $1 AND screening = $2 AND part = $3`, st.Ranked.Token, part)
		if err != nil {
			return err
		}
		for _, c := range charts {
			if i, found := slices.BinarySearchFunc(results, c.lot, func(r result, lot int64) int { return cmp.Compare(r.lot, lot) }); found {
				c.result = new(results[i])
			}
		}
	}
	return nil
}
