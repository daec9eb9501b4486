package output

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sbinet/npyio/npy"
)

// startArray adds an array to an .npz file, and returns where its elements go.
// npy.Write will not do: it needs the whole array, as nested slices.
func startArray(archive *zip.Writer, name, dtype string, shape ...int) (io.Writer, error) {
	w, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
	if err != nil {
		return nil, err
	}
	var sides strings.Builder
	for _, side := range shape {
		fmt.Fprintf(&sides, "%d,", side)
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, sides.String())
	const preamble, alignment = len(npy.Magic) + 4, 64
	header += strings.Repeat(" ", alignment-1-(preamble+len(header))%alignment) + "\n"
	start := append([]byte(string(npy.Magic[:])), 1, 0) // version 1.0
	start = binary.LittleEndian.AppendUint16(start, uint16(len(header)))
	_, err = w.Write(append(start, header...))
	return w, err
}

// writeNames adds an array of text that NumPy loads without pickle.
func writeNames(archive *zip.Writer, name string, names []string, shape ...int) error {
	longest := 1
	for _, text := range names {
		longest = max(longest, utf8.RuneCountInString(text))
	}
	w, err := startArray(archive, name, fmt.Sprintf("<U%d", longest), shape...)
	if err != nil {
		return err
	}
	padded := make([]rune, longest)
	for _, text := range names {
		clear(padded[copy(padded, []rune(text)):])
		if err := binary.Write(w, binary.LittleEndian, padded); err != nil {
			return err
		}
	}
	return nil
}
