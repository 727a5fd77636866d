//go:build linux

package main

func (b *bench) interfaces(*model) error { return nil }
