package trees

import (
	"maps"
	"math"
	"slices"
)

const (
	// maxKeys is the most keys whose count fits a byte.
	maxKeys = 255
	// bucketKeys is the number of keys that the assembly compares at a time.
	bucketKeys = 16
	// sizeClasses counts the kinds of scale: up to 8, 16 and maxKeys keys.
	sizeClasses = 3
)

// scale ranks the values of one feature among its keys: -Inf, then thresholds
// in ascending order. A value's rank is the number of keys at or below it, so
// only a missing value has rank 0. A feature with more thresholds than a byte
// can count has several scales.
type scale struct {
	feature uint32
	// first and count locate the keys in encoder.keys. NaN pads them to whole
	// vectors. If there are several buckets, the bucket before first holds the
	// first key of each later one.
	first, count uint32
	// low is the column of rank-128, where a missing value is the least byte
	// and goes left. high is that of rank-129, where it wraps round to the
	// greatest and goes right. If no test needs high, it is 0. If none needs
	// low, the two are one column, which high overwrites.
	low, high uint32
}

// cutKey identifies a numeric split, and sorts by feature and then threshold.
type cutKey uint64

func cutKeyOf(n *Node) cutKey {
	// A float32 is below a threshold exactly when it is below that threshold
	// rounded up.
	threshold := float32(n.Value)
	if float64(threshold) < n.Value {
		threshold = math.Nextafter32(threshold, float32(math.Inf(1)))
	}
	bits := math.Float32bits(threshold)
	bits ^= uint32(int32(bits)>>31) | 1<<31
	return cutKey(n.Feature)<<33 | cutKey(bits)<<1 | cutKey(bit(n.MissingLeft))
}

func (k cutKey) feature() uint32   { return uint32(k >> 33) }
func (k cutKey) missingLeft() bool { return k&1 == 1 }

func (k cutKey) threshold() float32 {
	bits := uint32(k >> 1)
	return math.Float32frombits(bits ^ (uint32(int32(^bits)>>31) | 1<<31))
}

// addScales builds the scales for the numeric splits, and fills in their tests.
func (c *encoder) addScales(e *Ensemble, splits []place, tests [][]test) {
	byKey := map[cutKey]test{}
	for _, p := range splits {
		byKey[cutKeyOf(&e.Trees[p.tree].Nodes[p.node])] = test{}
	}
	for rest := slices.Sorted(maps.Keys(byKey)); len(rest) > 0; {
		rest = c.addScale(rest, byKey)
	}
	for _, p := range splits {
		tests[p.tree][p.node] = byKey[cutKeyOf(&e.Trees[p.tree].Nodes[p.node])]
	}
}

// addScale builds one scale from as many leading cuts as fit it, records their
// tests, and returns the other cuts.
func (c *encoder) addScale(cuts []cutKey, tests map[cutKey]test) []cutKey {
	s := scale{feature: cuts[0].feature()}
	keys := append(make([]float32, 0, maxKeys), float32(math.Inf(-1)))
	for ; len(cuts) > 0 && cuts[0].feature() == s.feature; cuts = cuts[1:] {
		k := cuts[0]
		if len(keys) == 1 || keys[len(keys)-1] != k.threshold() {
			if len(keys) == maxKeys {
				break
			}
			keys = append(keys, k.threshold())
		}
		column, bias := &s.high, 129
		if k.missingLeft() {
			column, bias = &s.low, 128
		}
		if *column == 0 {
			*column = c.addColumn()
		}
		tests[k] = test{*column, int8(len(keys) - 1 - bias)}
	}

	if s.low == 0 {
		s.low = s.high
	}

	class := bit(len(keys) > bucketKeys/2) + bit(len(keys) > bucketKeys)
	if len(keys) > bucketKeys {
		var starts []float32
		for i := bucketKeys; i < len(keys); i += bucketKeys {
			starts = append(starts, keys[i])
		}
		c.addKeys(starts, bucketKeys)
	}
	s.first, s.count = uint32(len(c.keys)), uint32(len(keys))
	c.addKeys(keys, bucketKeys/2<<min(class, 1))
	c.scales[class] = append(c.scales[class], s)
	return cuts
}

// addKeys appends keys, padded to a multiple of unit with NaN, which no value
// reaches.
func (c *encoder) addKeys(keys []float32, unit int) {
	c.keys = append(c.keys, keys...)
	for n := len(keys); n%unit != 0; n++ {
		c.keys = append(c.keys, float32(math.NaN()))
	}
}

// rankGo writes the columns of scales for the first rows of x.
func rankGo(scales []scale, keys, x []float32, width, rows int, zeroIsMissing bool, tile []byte) {
	for _, s := range scales {
		keys, low, high := keys[s.first:][:s.count], tile[s.low:][:rows], tile[s.high:][:rows]
		for r := range low {
			v := x[r*width+int(s.feature)]
			rank := 0
			for n := len(keys); n > 1; n -= n >> 1 {
				rank += (n >> 1) & -bit(keys[rank+n>>1] <= v)
			}
			rank += bit(keys[rank] <= v)
			if zeroIsMissing {
				rank &= -bit(v != 0)
			}
			low[r] = byte(rank - 128)
			high[r] = byte(rank - 129)
		}
	}
}
