package fhir

import "golang.org/x/sys/cpu"

// markBlocks marks whole blocks, and returns how many bytes it has done.
func markBlocks(s stops, text []byte) int {
	if !cpu.X86.HasAVX2 || len(text) == 0 {
		return 0
	}
	markAVX2(s[:len(text)/8], text)
	return len(text)
}

//go:noescape
func markAVX2(s, text []byte)
