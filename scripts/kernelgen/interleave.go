package main

import "github.com/mmcloughlin/avo/ir"

// interleave emits count bodies that share no register, and then deals their
// instructions in turn. A CPU looks too short a way ahead to overlap long chains
// of dependent instructions that come one after another. The bodies must not branch.
func (u *unit) interleave(count int, body func(i int)) {
	file, err := u.Result()
	if err != nil {
		panic(err)
	}
	functions := file.Functions()
	f := functions[len(functions)-1]
	start, bodies := len(f.Nodes), make([][]ir.Node, count)
	u.scope(func() {
		for i := range bodies {
			u.peak = u.taken
			body(i)
			bodies[i], f.Nodes, u.taken = f.Nodes[start:], f.Nodes[:start:start], u.peak
		}
	})
	for at := range bodies[0] {
		for _, nodes := range bodies {
			f.Nodes = append(f.Nodes, nodes[at])
		}
	}
}
