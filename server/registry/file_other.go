//go:build !linux

package registry

import "os"

func identity(os.FileInfo) any { return nil }

// beingWritten cannot tell here, so only the wait for a file to stand still
// guards against half a recipe.
func beingWritten(string) bool { return false }
