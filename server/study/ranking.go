package study

import (
	"cmp"
	"context"
	"slices"
)

const (
	// pageResults is the most that a page of the ranking holds. An erasure leaves it shorter.
	pageResults = 250
	// pagesAtOnce bounds a transaction, so that labels do not wait for a whole ranking.
	pagesAtOnce = 200
)

// rankJob puts a screening's results in order, and makes them the study's.
type rankJob struct {
	Study string `json:"study"`
	Token int64  `json:"token"`
}

func (rankJob) Kind() string { return "ranking" }

// rank writes the same pages at every attempt, so two attempts at once do no harm.
func (s *Service) rank(ctx context.Context, job rankJob) error {
	var results []result
	handed := map[int64]bool{}
	err := s.readByID(ctx, job.Study, during(job.Token, func(st *study) error {
		lots, err := column[int64](st.txn, `SELECT lot FROM study_charts WHERE study = $1 AND turn > 0 AND turn <= $2`, st.Screening.Turns)
		for _, lot := range lots {
			handed[lot] = true
		}
		if err == nil {
			results, err = st.results(`SELECT results FROM study_scores WHERE study = $1 AND screening = $2`, job.Token)
		}
		return err
	}))
	// The charts that were handed out go first, so that the next chart never has to pass them.
	cursor := 0
	for i, r := range results {
		if handed[r.lot] {
			results[i], results[cursor] = results[cursor], r
			cursor++
		}
	}
	slices.SortFunc(results[:cursor], best)
	slices.SortFunc(results[cursor:], best)
	page := 0
	for some := range slices.Chunk(results, pageResults*pagesAtOnce) {
		var pages [][]any
		for results := range slices.Chunk(some, pageResults) {
			pages, page = append(pages, []any{job.Token, page, encode(results)}), page+1
		}
		if err == nil {
			err = s.changeByID(ctx, job.Study, during(job.Token, func(st *study) error {
				_, err := st.insert(`study_ranks (study, screening, page, results)`, `ON CONFLICT DO NOTHING`, pages)
				return err
			}))
		}
	}
	more := false
	drop := func(st *study) (err error) {
		more, err = st.dropOldResults()
		return err
	}
	if err == nil {
		err = s.changeByID(ctx, job.Study, during(job.Token, func(st *study) error {
			st.Ranked, st.Screening, st.ScreeningWait, st.Cursor = *st.Screening, nil, "", cursor
			return cmp.Or(drop(st), st.dropUnusedFiles())
		}))
	}
	for more && err == nil {
		err = s.changeByID(ctx, job.Study, drop)
	}
	return unlessGone(err)
}

// resultTables gives each table of results the column that tells a screening's rows apart.
var resultTables = map[string]string{"study_scores": "part", "study_ranks": "page"}

// dropOldResults deletes some rows of the screenings that are over. Any that a crash leaves go after the next.
func (st *study) dropOldResults() (more bool, _ error) {
	for table, key := range resultTables {
		n, err := st.exec(`DELETE FROM `+table+` WHERE study = $1 AND (screening, `+key+`) IN
			(SELECT screening, `+key+` FROM `+table+` WHERE study = $1 AND screening NOT IN ($2, $3) LIMIT $4)`, st.Ranked.Token, cmp.Or(st.Screening, &st.Ranked).Token, pagesAtOnce)
		if more = more || n == pagesAtOnce; err != nil {
			return false, err
		}
	}
	return more, nil
}

// walk visits the cohort's charts in the order of the ranking, from a position, until
// visit returns false. It returns the position after the last that it visited, and
// whether the ranking ends there.
func (st *study) walk(position int, visit func(*chart) (bool, error)) (next int, ended bool, err error) {
	// The next chart is usually near, so the first look is a short one.
	for look := 8; ; {
		page := position / pageResults
		data, err := column[[]byte](st.txn, `SELECT results FROM study_ranks WHERE study = $1 AND screening = $2 AND page = $3`, st.Ranked.Token, page)
		if err != nil || data == nil {
			return position, true, err
		}
		results := appendDecoded(nil, data[0])
		for at := position % pageResults; at < len(results); at, look = at+look, pageResults {
			some := results[at:min(at+look, len(results))]
			lots := make([]int64, len(some))
			for i, r := range some {
				lots[i] = r.lot
			}
			charts, err := st.chartsAt(lots)
			if err != nil {
				return 0, false, err
			}
			for i, r := range some {
				position++
				if c := charts[r.lot]; c != nil && !c.excluded {
					c.result = &some[i]
					if more, err := visit(c); err != nil || !more {
						return position, false, err
					}
				}
			}
		}
		position = (page + 1) * pageResults
	}
}
