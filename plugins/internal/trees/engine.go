package trees

import (
	"slices"
	"sync"
)

// A block is the rows that are encoded before any tree is visited. More rows
// spread the cost of fetching a large model, until their tiles leave the cache.
const (
	blockTiles = 32
	blockBytes = 128 << 10
)

// Engine scores rows. It is immutable and safe for concurrent use.
type Engine struct {
	routines *routines
	encoder  *encoder
	layout   layout
	outputs  []output
	// crossover is the fewest rows in a tile that are scored by crowns.
	crossover int
	blockRows int
	blocks    sync.Pool
}

// output holds the trees of one output in both forms: octets to walk a few
// rows, and runs of crowns for whole tiles.
type output struct {
	base   float32
	octets []octet
	runs   []run
}

// block is the working memory of one call.
type block struct {
	tiles []byte
	sums  []float32
}

// Compile validates e and builds its engine, which keeps no reference to e.
func Compile(e *Ensemble, k Kernel) (*Engine, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	g := &Engine{routines: k.routines(), outputs: make([]output, len(e.Base))}
	var tests [][]test
	var spans []span
	g.encoder, tests = newEncoder(e, g.routines)
	g.layout, spans = newLayout(e, tests)
	g.crossover = crossover(spans)
	for i, list := range e.treesByOutput() {
		trees := make([]span, len(list))
		for j, tree := range list {
			trees[j] = spans[tree]
		}
		o := &g.outputs[i]
		o.base = float32(e.Base[i])
		for group := range slices.Chunk(trees, octetTrees) {
			o.octets = append(o.octets, newOctet(group))
		}
		if g.routines.crowns != nil {
			o.runs = newRuns(g.layout, trees)
		}
	}
	tiles := min(max(blockBytes/g.encoder.size, 1), blockTiles)
	g.blockRows = tiles * tileRows
	g.blocks.New = func() any {
		return &block{make([]byte, tiles*g.encoder.size), make([]float32, g.blockRows)}
	}
	return g, nil
}

// Kernel names the instructions in use: "avx2" or "go".
func (g *Engine) Kernel() string { return g.routines.name }

// Margins scores the rows of x, which holds rows×Features values row by row,
// into out, which holds rows×outputs. It panics if the two lengths disagree.
//
// A margin is the float32 sum of its base and its leaves in tree order, as in
// XGBoost. It has the same bits on every kernel, in any batch.
func (g *Engine) Margins(x []float32, out []float64) {
	width, outputs := g.encoder.width, len(g.outputs)
	rows := rowCount(x, width, out, outputs)
	b := g.blocks.Get().(*block)
	for first := 0; first < rows; first += g.blockRows {
		n := min(rows-first, g.blockRows)
		for r := 0; r < n; r += tileRows {
			g.encoder.encode(x[(first+r)*width:], min(n-r, tileRows), g.tile(b, r))
		}
		for k := range g.outputs {
			g.sum(&g.outputs[k], b, n)
			for r, sum := range b.sums[:n] {
				out[(first+r)*outputs+k] = float64(sum)
			}
		}
	}
	g.blocks.Put(b)
}

// tile returns the tile of b that begins with the given row.
func (g *Engine) tile(b *block, row int) []byte {
	return b.tiles[row/tileRows*g.encoder.size:][:g.encoder.size]
}

// sum leaves in b.sums the margins of one output for the first rows of b.
func (g *Engine) sum(o *output, b *block, rows int) {
	// Crowns take every full tile, and the last one if it is full enough.
	crowned := 0
	if o.runs != nil {
		crowned = (rows + tileRows - g.crossover) / tileRows * tileRows
	}
	for r := range max(rows, crowned) {
		b.sums[r] = o.base
	}
	nodes, leaves := g.layout.nodes, g.layout.leaves
	if crowned > 0 {
		for _, run := range o.runs {
			g.routines.crowns[run.height](run.crowns, nodes, leaves, b.tiles, g.encoder.size, b.sums[:crowned])
		}
	}
	for i := 0; crowned < rows && i < len(o.octets); i++ {
		for r := crowned; r < rows; r += tileRows {
			g.routines.walk(&o.octets[i], nodes, leaves, g.tile(b, r), b.sums[r:min(r+tileRows, rows)])
		}
	}
}
