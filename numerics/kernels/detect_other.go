//go:build !amd64 || purego

package kernels

func detect() level { return portable }
