package features

// WhileCrowded runs do with every input taken for too large to count at once.
func WhileCrowded(do func()) {
	before := crowded
	defer func() { crowded = before }()
	crowded = func(int, int) bool { return true }
	do()
}
