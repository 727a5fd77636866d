package trees

import "math"

// lanes holds a number for each of four quadrature points: one vector register.
type lanes [4]float64

// quartet is four points of a quadrature rule, with their weights.
type quartet struct{ points, weights lanes }

// gaussLegendre returns the rule of 4×quartets points on [0, 1]. It integrates
// every polynomial of degree below 8×quartets exactly.
func gaussLegendre(quartets int) []quartet {
	rule := make([]quartet, quartets)
	n := float64(4 * quartets)
	for i := range 4 * quartets {
		// Newton's method finds a root of the Legendre polynomial of degree n.
		// The first guess has two digits, and each round doubles them.
		x, slope := math.Cos(math.Pi*(float64(i)+0.75)/(n+0.5)), 0.0
		for range 6 {
			before, value := 1.0, x
			for k := 2.0; k <= n; k++ {
				before, value = value, ((2*k-1)*x*value-(k-1)*before)/k
			}
			slope = n * (x*value - before) / (x*x - 1)
			x -= value / slope
		}
		rule[i/4].points[i%4] = (1 + x) / 2
		rule[i/4].weights[i%4] = 1 / ((1 - x*x) * slope * slope)
	}
	return rule
}
