package kernels

import "unsafe"

// lead is how many bytes a stream keeps ahead of its reader: more than lie between two products, and a small part of any second-level cache.
const lead = 64 << 10

// A Stream is memory that is about to be used in order, such as a tape that is too long for the second-level cache. Matrix products leave the
// path to memory idle, so they fetch it. Without that, all other kernels wait for it, and the longer the slower a CPU's last cache is.
type Stream struct {
	next      uintptr
	direction int // 1 or -1
	wanted    int // bytes from next
}

// Follow says that s has been used up to the start of some values, and will go on forwards or backwards from there.
func Follow[T Float](s *Stream, values []T, forwards bool) {
	s.direction = -1
	if forwards {
		s.direction = 1
	}
	fetched := int(s.next-address(values)) * s.direction
	if fetched < 0 || fetched > lead {
		s.next, fetched = address(values), 0
	}
	s.wanted = lead - fetched
}

// advance returns where a product starts to fetch, and its step. The product has so many elements in its left factor, and bytes in a row.
func (s *Stream) advance(elements, row int) (from uintptr, step int) {
	// A turn of the innermost loop adds four terms to a tile of about so many bytes, and fetches at most so many.
	tile, most := 12*32, 128
	if active == avx512 {
		tile, most = min(8*max(row, 64), 24*64), 256
	}
	turns := elements * row / (4 * tile)
	if turns == 0 {
		return s.next, 0
	}
	from, step = s.next, min(s.wanted/turns, most)
	s.next, s.wanted = s.next+uintptr(step*turns*s.direction), s.wanted-step*turns
	return from, step * s.direction
}

func address[T Float](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }
