//go:build !amd64

package trees

func best() *routines { return &portable }
