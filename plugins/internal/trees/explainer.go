package trees

import (
	"slices"
	"sync"
)

// Explainer computes exact path-dependent TreeSHAP, the contributions that
// XGBoost calls pred_contribs. It is immutable and safe for concurrent use.
type Explainer struct {
	routines *routines
	encoder  *encoder
	// features lists the features that splits use. No other contributes.
	features []int32
	// groves and biases are indexed by output.
	groves [][]grove
	biases []float64
	sheets sync.Pool
}

// sheet is the working memory of one call.
type sheet struct {
	tile    []byte
	routes  []uint64
	beliefs []belief
	slots   []lanes
	// shares holds, for each row of the tile and each used feature, what each
	// lane of quadrature points has contributed.
	shares []lanes
}

// NewExplainer validates e and builds its explainer, which keeps no reference
// to e. It refuses a model whose covers are absent or do not add up.
func NewExplainer(e *Ensemble, k Kernel) (*Explainer, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	s := &Explainer{routines: k.routines()}
	p := planter{e: e, shares: map[int32]int{}, rules: map[int][]quartet{}, slots: make([][]uint32, len(e.Trees))}
	s.encoder, p.tests = newEncoder(e, s.routines)
	slots, beliefs := 0, 0
	for i, trees := range e.treesByOutput() {
		groves, mean, err := p.plant(trees)
		if err != nil {
			return nil, err
		}
		s.groves, s.biases = append(s.groves, groves), append(s.biases, float64(float32(e.Base[i]))+mean)
		for _, g := range groves {
			slots, beliefs = max(slots, (len(g.forks)+1)*g.breadth), max(beliefs, len(g.priors)*g.breadth)
		}
	}
	s.features = p.features
	s.sheets.New = func() any {
		return &sheet{
			tile:    make([]byte, s.encoder.size),
			routes:  make([]uint64, slots),
			beliefs: make([]belief, beliefs),
			slots:   make([]lanes, slots),
			shares:  make([]lanes, tileRows*len(s.features)),
		}
	}
	return s, nil
}

// Contributions explains the rows of x, which holds rows×Features values row by
// row, into out, which holds rows×outputs×(Features+1) with the bias last. It
// panics if the two lengths disagree.
//
// A row's contributions have the same bits in any batch. They are worked out in
// float64, and add up to the margin but for the margin's float32 rounding.
func (s *Explainer) Contributions(x []float32, out []float64) {
	width, used := s.encoder.width, len(s.features)
	rows := rowCount(x, width, out, len(s.biases)*(width+1))
	clear(out)
	w := s.sheets.Get().(*sheet)
	for first := 0; first < rows; first += tileRows {
		n := min(rows-first, tileRows)
		s.encoder.encode(x[first*width:], n, w.tile)
		for k, groves := range s.groves {
			clear(w.shares[:n*used])
			for i := range groves {
				s.addGrove(&groves[i], w, n)
			}
			for r := range n {
				contributions := out[((first+r)*len(s.biases)+k)*(width+1):]
				for i, share := range w.shares[r*used:][:used] {
					contributions[s.features[i]] = share[0] + share[1] + share[2] + share[3]
				}
				contributions[width] = s.biases[k]
			}
		}
	}
	s.sheets.Put(w)
}

// addGrove adds what g contributes to the shares of the first rows of w's tile.
func (s *Explainer) addGrove(g *grove, w *sheet, rows int) {
	w.routes[0] = everyRow * goesLeft
	s.routines.route(g.turns, w.tile, rows, w.routes)
	for quartets := range slices.Chunk(g.rule, g.breadth) {
		for i, prior := range g.priors {
			for j := range quartets {
				w.beliefs[i*g.breadth+j].set(&quartets[j].points, prior)
			}
		}
		for r := range rows {
			for _, root := range g.roots {
				for j := range quartets {
					w.slots[int(root)*g.breadth+j] = quartets[j].weights
				}
			}
			s.routines.sweep[g.breadth](g, w, r, w.shares[r*len(s.features):])
		}
	}
}
