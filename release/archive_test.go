package main

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"
)

func treeOf(names ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, name := range names {
		tree[name] = &fstest.MapFile{}
	}
	return tree
}

func TestTheManualHasWhatItLinksTo(t *testing.T) {
	tree := treeOf("LICENSE", "README.md", "CHANGELOG.md", "deploy/a", "examples/a", "proto/a", "r/a.R", "r/testdata/a")
	tree["docs/r.md"] = &fstest.MapFile{Data: []byte("[a](../r/a.R#top), [b](../proto) and [c](r.md)")}
	files, err := manual(tree)
	var got []string
	for _, f := range files {
		got = append(got, f.name)
	}
	if want := []string{"LICENSE", "README.md", "CHANGELOG.md", "docs/r.md", "deploy/a", "examples/a", "proto/a", "r/a.R"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLicencesOfCopiedCodeAreFound(t *testing.T) {
	want := []string{"LICENSE", "NOTICE.txt", "THIRD_PARTY_LICENSES/Cephes", "zstd/License.txt", "zstd/internal/hash/LICENSE"}
	found, err := licences(treeOf(append([]string{"notice.go", "README", "unused/LICENSE"}, want...)...), []string{"./zstd/internal/hash"})
	if got := slices.Sorted(maps.Keys(found)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
