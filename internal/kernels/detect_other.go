//go:build !(amd64 || arm64) || purego

package kernels

func detect() []level { return []level{portable} }
