package runners

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// dataflowWith returns a runner whose worker binary is for x86-64, and has one segment.
func dataflowWith(t *testing.T, segment elf.ProgType, machineType string) (Runner, error) {
	var file struct {
		elf.Header64
		segment elf.Prog64
	}
	file.Header64 = elf.Header64{Machine: uint16(elf.EM_X86_64), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	file.segment.Type = uint32(segment)
	copy(file.Ident[:], elf.ELFMAG+"\x02\x01\x01") // 64 bits, little-endian, version 1
	path := filepath.Join(t.TempDir(), "worker")
	content, err := binary.Append(nil, binary.LittleEndian, file)
	if err != nil || os.WriteFile(path, content, 0o600) != nil {
		t.Fatal("the binary cannot be written: ", err)
	}
	return New(Config{Runner: "dataflow", Project: "lab", Region: "west", StagingLocation: "gs://runs", WorkerBinary: path, WorkerType: machineType})
}

func TestTheWorkerBinaryMustSuitDataflowsMachines(t *testing.T) {
	for segment, doubted := range map[elf.ProgType]bool{elf.PT_LOAD: false, elf.PT_INTERP: true} {
		if r, err := dataflowWith(t, segment, ""); err != nil || strings.Contains(r.Warning, "CGO_ENABLED=0") != doubted {
			t.Errorf("a binary with %v gave %q: %v", segment, r.Warning, err)
		}
	}
	_, err := dataflowWith(t, elf.PT_LOAD, "t2a-standard-1")
	wantError(t, err, nil, "CGO_ENABLED=0 GOOS=linux GOARCH=arm64")
}
