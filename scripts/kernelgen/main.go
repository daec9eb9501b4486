// Command kernelgen writes the assembly of internal/kernels, and its Go
// declarations, into the directory that it is given. Run it with
//
//	go generate ./internal/kernels
//
// Each kernel is described once, in terms of a unit. Its function holds a body
// for AVX2 and one for AVX-512, and branches on the package's variable active.
// The neon_*.go files give some of the kernels a body for arm64 too.
package main

import (
	"log"
	"os"
)

var neonBodies = map[string]func(*neon){
	"matMul32": func(n *neon) { n.matMul(single) }, "matMul64": func(n *neon) { n.matMul(double) },
	"scale32": (*neon).scale, "addScaled32": (*neon).addScaled, "mul32": (*neon).mul, "mulAdd32": (*neon).mulAdd, "dot32": (*neon).dot,
	"silu32": (*neon).silu, "tanh32": (*neon).tanh, "log32": (*neon).logarithm, "exp32": (*neon).exp, "clip32": (*neon).clip,
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("kernelgen: ")
	if len(os.Args) != 2 {
		log.Fatal("usage: kernelgen DIRECTORY")
	}
	sources := []source{
		{"matmul", []kernel{matMul(single), matMul(double)}},
		{"transpose", []kernel{transpose(single), transpose(double)}},
		{"rows", []kernel{addProducts(), fillRows(), addRowSums(), mulAndSumRows(), addDots()}},
		{"elementwise", []kernel{scale(), addScaled(), mul(), mulAdd(), dot(), deflate()}},
		{"activations", []kernel{silu(), tanh(), logarithm(), exp(), clip()}},
		{"adamw", []kernel{adamW()}},
		{"tape", []kernel{runTape()}},
	}
	if err := write(os.Args[1], sources); err != nil {
		log.Fatal(err)
	}
}
