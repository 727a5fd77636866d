package evaluate

// FewestPatients is the least number on which a figure that is given out may rest.
const FewestPatients = 11

// Cells is a set of the cells of the confusion matrix.
type Cells uint8

// The cells, and their sums.
const (
	TrueNegative Cells = 1 << iota
	FalsePositive
	FalseNegative
	TruePositive

	Positives = TruePositive | FalseNegative
	Negatives = TrueNegative | FalsePositive
	Flagged   = TruePositive | FalsePositive
	Everyone  = Positives | Negatives
)

// CellOf returns the one cell of a subject.
func CellOf(label float64, flagged bool) Cells {
	cell := TrueNegative
	if label != 0 {
		cell = FalseNegative
	}
	if flagged {
		cell <<= 1
	}
	return cell
}
