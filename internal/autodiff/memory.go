package autodiff

import "math/bits"

const (
	chunkSize = 1 << 16 // elements; large enough to be page-aligned
	doublings = 4       // of that size in later chunks, as nothing is fetched ahead across a chunk's end
	alignment = 16      // elements; keeps every value on a cache line
)

// An arena hands out memory in order, and takes it back by rewinding.
type arena[T Float] struct {
	chunks  [][]T
	current []T // the chunk in use
	position
}

type position struct{ chunk, used int }

func (a *arena[T]) take(n int) []T {
	if a.used+n >= len(a.current) {
		a.advance(n)
	}
	start := a.used
	a.used += (n + alignment - 1) &^ (alignment - 1)
	return a.current[start : start+n : start+n]
}

// advance finds the first chunk, from the one in use, with room for n elements.
func (a *arena[T]) advance(n int) {
	for ; ; a.position = (position{a.chunk + 1, 0}) {
		if a.chunk == len(a.chunks) {
			a.chunks = append(a.chunks, make([]T, max(n, chunkSize<<min(a.chunk, doublings))))
		}
		a.current = a.chunks[a.chunk]
		if a.used+n <= len(a.current) {
			return
		}
	}
}

// long reports whether the arena has outgrown the second-level cache of many CPUs. Its first two chunks hold 768 kB of float32.
func (a *arena[T]) long() bool { return len(a.chunks) > 2 }

func (a *arena[T]) rewind(to position) {
	a.position = to
	if len(a.chunks) > 0 {
		a.current = a.chunks[to.chunk]
	}
}

// A pool recycles buffers by size, the most recently freed first.
type pool[T Float] struct {
	free [bits.UintSize][][]T // by the logarithm of the capacity
	lent int                  // buffers that have not come back
}

func sizeClass(n int) int { return bits.Len(uint(max(n, alignment) - 1)) }

// get returns n elements of any value.
func (p *pool[T]) get(n int) []T {
	p.lent++
	class := sizeClass(n)
	last := len(p.free[class]) - 1
	if last < 0 {
		return make([]T, n, 1<<class)
	}
	buffer := p.free[class][last]
	p.free[class] = p.free[class][:last]
	return buffer[:n]
}

func (p *pool[T]) zeros(n int) []T {
	buffer := p.get(n)
	clear(buffer)
	return buffer
}

func (p *pool[T]) put(buffer []T) {
	if buffer != nil {
		p.lent--
		class := sizeClass(cap(buffer))
		p.free[class] = append(p.free[class], buffer)
	}
}
