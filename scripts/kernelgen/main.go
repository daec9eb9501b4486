// Command kernelgen writes the assembly of numerics/kernels, and its Go
// declarations, into the directory that it is given. Run it with
//
//	go generate ./numerics/kernels
//
// Each kernel is described once, in terms of a unit. Its function holds a body
// for AVX2 and one for AVX-512, and branches on the package's variable active.
package main

import (
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("kernelgen: ")
	if len(os.Args) != 2 {
		log.Fatal("usage: kernelgen DIRECTORY")
	}
	sources := []source{
		{"matmul", []kernel{matMul(single), matMul(double)}},
		{"transpose", []kernel{transpose(single), transpose(double)}},
		{"rows", []kernel{addProducts(), addOuter(), fillRows(), addRowSums()}},
		{"elementwise", []kernel{scale(), addScaled(), mul(), addMul(), dot()}},
		{"activations", []kernel{silu(), tanh(), logarithm(), exp(), clip()}},
		{"adamw", []kernel{adamW()}},
	}
	if err := write(os.Args[1], sources); err != nil {
		log.Fatal(err)
	}
}
