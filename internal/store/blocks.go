package store

import (
	"io"
	"slices"
	"sync"
)

// A file is read in blocks, of which so many are kept: a columnar reader takes
// turns among its columns. The tail is a block of its own, as a footer may be all that is wanted.
const blockSize, keptBlocks, tailSize = 1 << 20, 64, 16 << 10

// blocks gives random access to an object.
type blocks struct {
	size  int64
	fetch func(offset, length int64) ([]byte, error)

	mu   sync.Mutex
	kept []block // the last used is last
}

type block struct {
	offset  int64
	content []byte
}

// around returns the bounds of the block that holds a byte.
func (b *blocks) around(at int64) (from, to int64) {
	tail := max(b.size-tailSize, 0)
	if at >= tail {
		return tail, b.size
	}
	from = at - at%blockSize
	return from, min(from+blockSize, tail)
}

func (b *blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= b.size {
			return n, io.EOF
		}
		from, to := b.around(at)
		held := block{offset: from}
		if i := slices.IndexFunc(b.kept, func(k block) bool { return k.offset == held.offset }); i >= 0 {
			held = b.kept[i]
			b.kept = slices.Delete(b.kept, i, i+1)
		} else if held.content, err = b.fetch(from, to-from); err != nil {
			return n, err
		}
		if at-held.offset >= int64(len(held.content)) {
			return n, io.ErrUnexpectedEOF
		}
		b.kept = append(slices.Delete(b.kept, 0, max(len(b.kept)+1-keptBlocks, 0)), held)
		n += copy(p[n:], held.content[at-held.offset:])
	}
	return n, nil
}

func (*blocks) Close() error { return nil }
