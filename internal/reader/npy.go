package reader

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/samber/lo"
	"github.com/sbinet/npyio/npy"
)

// npyArray streams the numbers of one array of an .npz file, in C order.
type npyArray struct {
	io.Closer
	shape  []int
	data   *bufio.Reader
	size   int // of an element, in bytes
	decode func([]byte) float64
	buffer []byte

	// An array in Fortran order is held whole, and index is the next element.
	fortran bool
	index   []int
}

func openArray(archive *zip.Reader, name string) (_ *npyArray, err error) {
	entry, err := findArray(archive, name)
	if err != nil {
		return nil, err
	}
	if entry.UncompressedSize64 > MaxArrayBytes {
		return nil, tooLarge(name, entry.UncompressedSize64, MaxArrayBytes, "Split it into several files, or use Parquet.")
	}
	file, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			closeInto(&err, file)
		}
	}()
	a := &npyArray{Closer: file, data: bufio.NewReaderSize(file, 64<<10)}
	// From version 2 the header's length has four bytes, and npy allocates it.
	if start, err := a.data.Peek(12); err != nil || (start[6] > 1 && start[10]|start[11] != 0) {
		return nil, errors.New("the header of " + name + " is damaged")
	}
	r, err := npy.NewReader(a.data)
	if err != nil {
		return nil, err
	}
	descr := r.Header.Descr
	a.shape, a.fortran, a.index = descr.Shape, descr.Fortran, make([]int, len(descr.Shape))
	a.size, a.decode = npyDecoder(descr.Type)
	if a.decode == nil {
		return nil, &Error{
			Problem: fmt.Sprintf("%s has the type %s, which is not a real number", name, Quote(descr.Type)),
			Advice:  fmt.Sprintf("Save %s.astype(float), with NaN for what is missing.", name),
		}
	}
	bytes := float64(a.size) // a float, as the product may overflow
	for _, n := range a.shape {
		bytes *= float64(n)
		if n == 0 {
			return nil, &Error{Problem: fmt.Sprintf("%s is empty: its shape is %v", name, a.shape), Advice: "Save the data again."}
		} else if n < 0 || bytes > float64(entry.UncompressedSize64) {
			return nil, fmt.Errorf("%s is smaller than its shape", name)
		}
	}
	if a.fortran && bytes > MaxBlockBytes {
		return nil, tooLarge(name+", in Fortran order,", uint64(bytes), MaxBlockBytes, "Save numpy.ascontiguousarray("+name+").")
	}
	return a, nil
}

func findArray(archive *zip.Reader, name string) (*zip.File, error) {
	arrays := make([]column, len(archive.File))
	for i, entry := range archive.File {
		arrays[i].Name = strings.TrimSuffix(entry.Name, ".npy")
		if arrays[i].Name == name {
			return entry, nil
		}
	}
	return nil, &Error{
		Problem: fmt.Sprintf("there is no array %s among [%s]", Quote(name), listColumns(arrays)),
		Advice:  "Save with numpy.savez(path, X=X, t=t), where X is [env, traj, time, state].",
	}
}

func tooLarge(what string, bytes, limit uint64, advice string) *Error {
	return &Error{Problem: fmt.Sprintf("%s takes %d MiB, and the limit is %d MiB", what, bytes>>20, limit>>20), Advice: advice}
}

// npyDecoder returns the size and the reader of a type such as "<f8", or nil.
// It stands in for npy.Reader.Read, which holds a whole array in its own type.
func npyDecoder(dtype string) (int, func([]byte) float64) {
	var order binary.ByteOrder = binary.LittleEndian
	if strings.HasPrefix(dtype, ">") {
		order = binary.BigEndian
	}
	switch strings.TrimLeft(dtype, "<>|=") {
	case "f8":
		return 8, func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }
	case "f4":
		return 4, func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }
	case "f2":
		return 2, func(b []byte) float64 { return halfOf(order.Uint16(b)).number }
	case "i8":
		return 8, func(b []byte) float64 { return float64(int64(order.Uint64(b))) }
	case "i4":
		return 4, func(b []byte) float64 { return float64(int32(order.Uint32(b))) }
	case "i2":
		return 2, func(b []byte) float64 { return float64(int16(order.Uint16(b))) }
	case "i1":
		return 1, func(b []byte) float64 { return float64(int8(b[0])) }
	case "u8":
		return 8, func(b []byte) float64 { return float64(order.Uint64(b)) }
	case "u4":
		return 4, func(b []byte) float64 { return float64(order.Uint32(b)) }
	case "u2":
		return 2, func(b []byte) float64 { return float64(order.Uint16(b)) }
	case "u1":
		return 1, func(b []byte) float64 { return float64(b[0]) }
	}
	return 0, nil
}

// read fills dst with the next elements. Its length must not vary.
func (a *npyArray) read(dst []float64) error {
	if !a.fortran || a.buffer == nil {
		if a.buffer == nil && a.fortran {
			a.buffer = make([]byte, a.size*lo.Product(a.shape))
		} else if a.buffer == nil {
			a.buffer = make([]byte, a.size*len(dst))
		}
		if _, err := io.ReadFull(a.data, a.buffer); err != nil {
			return fmt.Errorf("reading an array: %w", err)
		}
	}
	for i := range dst {
		at := i
		if a.fortran {
			at = a.nextFortran()
		}
		dst[i] = a.decode(a.buffer[at*a.size:])
	}
	return nil
}

// nextFortran returns where the element at a.index is stored, and steps on.
func (a *npyArray) nextFortran() int {
	at, carry := 0, 1
	for axis := len(a.shape) - 1; axis >= 0; axis-- {
		at = at*a.shape[axis] + a.index[axis]
		a.index[axis] += carry
		if a.index[axis] == a.shape[axis] {
			a.index[axis] = 0
		} else {
			carry = 0
		}
	}
	return at
}

// finish reads to the end, which is when archive/zip tests the checksum.
func (a *npyArray) finish() error {
	if _, err := a.data.ReadByte(); err == nil {
		return errors.New("an array is larger than its shape")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
