package numeric

import "math"

// Expit turns log-odds into a probability.
func Expit(margin float64) float64 { return 1 / (1 + math.Exp(-margin)) }
