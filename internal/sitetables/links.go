package sitetables

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// Unlinked is a site's id that fails to link with a table.
type Unlinked struct {
	Table, ID string
	// Rows counts the table's rows with an id that is no known site. It is 0 for a
	// planned or past site that the table never names.
	Rows int
	// Nearest is the id on the other side that it most resembles, if any does.
	Nearest string
}

// linker finds the sites of one table's ids.
type linker struct {
	*reading
	table   string
	numbers intake.Cache
	ids     []*tableID
}

// tableID is a site's id as one table writes it. Its site is nil if it has none.
type tableID struct {
	text string
	site *site
	rows int
	// key is equal for two ids of one site, and is never 0.
	key uint64
}

func (id *tableID) wanted() bool { return id != nil && id.site != nil && id.site.wanted != nil }

// find counts a row under the id in a cell. It returns nil when there is none.
func (l *linker) find(cell []byte) (*tableID, error) {
	number := l.numbers.Get(cell)
	if number < 0 {
		id := &tableID{text: string(cell), key: uint64(len(l.sites) + len(l.ids) + 1)}
		plain := whole(cell)
		if id.site = cmp.Or(l.links[id.text], l.byID[id.text], l.links[string(plain)], l.byID[string(plain)]); id.site != nil {
			id.key = uint64(id.site.number + 1)
		} else if table.Missing(cell) {
			return nil, nil
		}
		number, l.ids = int32(len(l.ids)), append(l.ids, id)
		if err := l.numbers.Put(cell, number); err != nil {
			return nil, err
		}
	}
	l.ids[number].rows++
	return l.ids[number], nil
}

func (l *linker) report() {
	named, strays := make([]bool, len(l.sites)), map[string]int{}
	for _, id := range l.ids {
		if id.site != nil {
			named[id.site.number] = true
		} else {
			strays[id.text] = id.rows
		}
	}
	unnamed := l.idsOf(func(s *site) bool { return s.wanted != nil && !named[s.number] })
	l.listStrays(l.table, strays, unnamed)
	l.listUnnamed(l.table, unnamed, newNeighbours(slices.Sorted(maps.Keys(strays))), ", so their counts there are 0")
}

func (r *reading) idsOf(keep func(*site) bool) (ids []string) {
	for _, s := range r.sites {
		if keep(s) {
			ids = append(ids, s.id)
		}
	}
	return ids
}

// listStrays lists the ids that are no known site, those with the most rows first.
// A stray most likely stands for a site that the table otherwise never names.
func (r *reading) listStrays(name string, strays map[string]int, unnamed []string) {
	if len(strays) == 0 {
		return
	}
	likely, others, rows := newNeighbours(unnamed), newNeighbours(r.idsOf(func(*site) bool { return true })), 0
	for _, id := range slices.SortedFunc(maps.Keys(strays), func(a, b string) int { return cmp.Or(cmp.Compare(strays[b], strays[a]), cmp.Compare(a, b)) }) {
		near := cmp.Or(likely.alike[loose(id)], others.alike[loose(id)])
		if near == "" {
			near = cmp.Or(likely.nearest(id), others.nearest(id))
		}
		r.Unlinked, rows = append(r.Unlinked, Unlinked{name, id, strays[id], near}), rows+strays[id]
	}
	advice := "if one is another name for a known site, say so in a table of links"
	if name == linksTable {
		advice = "write each site as the history does"
	}
	r.Account.Say("%s: left out %s, for %s that the history and the plan lack: %s", r.where(name), intake.Plural(rows, "row"), intake.Plural(len(strays), "site id"), advice)
}

func (r *reading) listUnnamed(name string, ids []string, near *neighbours, consequence string) {
	for _, id := range ids {
		r.Unlinked = append(r.Unlinked, Unlinked{Table: name, ID: id, Nearest: near.nearest(id)})
	}
	if ids != nil {
		r.Account.Say("%s: found no row for %s (%s)%s", r.where(name), intake.Plural(len(ids), "site"), table.List(ids), consequence)
	}
}

// readLinks also lists what fails to link among the tables that name the sites.
func (r *reading) readLinks() error {
	// New sites are expected, so only an id that is all but the same is suggested.
	near := newNeighbours(r.idsOf(func(s *site) bool { return s.history != nil }))
	near.budget = 0
	if twins := slices.DeleteFunc(slices.Clone(near.ids), func(id string) bool { return cmp.Or(near.nearest(id), id) == id }); len(twins) > 0 {
		r.Account.Say("%s: found %s that only case, punctuation or leading zeros set apart from another, such as %.40q and %.40q: each has its own history, so write them alike if they are one site",
			r.where(historyTable), intake.Plural(len(twins), "site id"), twins[0], near.nearest(twins[0]))
	}
	r.listUnnamed(historyTable, r.idsOf(func(s *site) bool { return s.planned != nil && s.history == nil }), near, " of the plan, which count as new")
	if r.has(sitesTable) {
		near = newNeighbours(r.idsOf(func(s *site) bool { return s.planned == nil && s.history == nil }))
		r.listUnnamed(sitesTable, r.idsOf(func(s *site) bool { return s.wanted != nil && s.listed == nil }), near, ", so its columns are unknown for them")
	}
	targets, strays := map[string]string{}, map[string]int{}
	err := r.scan(layout{name: linksTable, required: []string{"id", "site"}}, func(s *sheet) (func() error, error) {
		return func() error {
			id, idErr := s.id(s.column("id"))
			target, err := s.id(s.column("site"))
			if err = cmp.Or(idErr, err); err != nil {
				return err
			}
			if first, ok := targets[id]; ok && first != target {
				return s.Fault(s.column("id"), errors.New("is already linked to another site: keep one row"))
			}
			if targets[id], r.links[id] = target, r.byID[target]; r.links[id] == nil {
				strays[target]++
			}
			return nil
		}, nil
	})
	r.listStrays(linksTable, strays, nil)
	return err
}
