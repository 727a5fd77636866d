// Package huge allocates the large tables that unsorted events reach at random.
// On small pages, most such reads also miss the processor's page cache.
package huge

import "unsafe"

// pageBytes is the usual size of a huge page.
const pageBytes = 2 << 20

// Make returns a zeroed slice, on huge pages where the system offers them.
func Make[T any](n int) []T {
	s := make([]T, n)
	if size := n * int(unsafe.Sizeof(s[0])); size >= 2*pageBytes {
		start := unsafe.Pointer(unsafe.SliceData(s))
		skip := int(-uintptr(start) % pageBytes)
		advise(unsafe.Slice((*byte)(start), size)[skip:][:(size-skip)/pageBytes*pageBytes])
	}
	return s
}
