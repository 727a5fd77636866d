//go:build !amd64

package fhir

// markBlocks leaves every byte to markWords.
func markBlocks(stops, []byte) int { return 0 }
