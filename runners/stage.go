package runners

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"cloud.google.com/go/storage"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/gcsx"
)

// armMachine matches Compute Engine's machine types with ARM processors.
var armMachine = regexp.MustCompile(`^(t2a|c4a|n4a)-`)

// linuxBinary returns the path of a build of this program that runs on a type of
// machine: the one given, or else this one, or else condp-linux-ARCH beside it.
func linuxBinary(given, machineType string) (path, warning string, err error) {
	arch, machine := "amd64", elf.EM_X86_64
	if armMachine.MatchString(machineType) {
		arch, machine = "arm64", elf.EM_AARCH64
	}
	self, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != arch {
		self = filepath.Join(filepath.Dir(self), "condp-linux-"+arch)
	}
	path = cmp.Or(given, self)
	advice := "Build it with 'CGO_ENABLED=0 GOOS=linux GOARCH=" + arch + " go build -o worker ./cmd/condp', and add --worker-binary worker"
	file, err := elf.Open(path)
	if err == nil {
		defer file.Close()
	}
	if err != nil || file.Machine != machine {
		return "", "", fmt.Errorf("the workers need condp for linux/%s, and %s is not that\n%s", arch, path, advice)
	}
	if slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		warning = fmt.Sprintf("%s is dynamically linked, and may not start in the workers' image\n%s", path, advice)
	}
	return path, warning, nil
}

// A staged file is in Cloud Storage, where workers fetch it and check its SHA-256.
type staged struct{ url, hash string }

func stageBinary(ctx context.Context, folder, path string) (staged, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return staged{}, err
	}
	return stage(ctx, folder, "worker", content) // Beam's container looks for this name
}

// stage uploads content to a subfolder that its hash names, unless it is there.
func stage(ctx context.Context, folder, name string, content []byte) (s staged, err error) {
	s.hash = fmt.Sprintf("%x", sha256.Sum256(content))
	s.url = folder + "/" + s.hash + "/" + name
	defer func() {
		if err != nil {
			err = fmt.Errorf("staging %s: %w", s.url, err)
		}
	}()
	// The client repeats an upload until its context ends, whatever its number of attempts.
	const slowestLink = 100_000 // bytes a second
	ctx, cancel := context.WithTimeout(ctx, outage+time.Duration(len(content)/slowestLink)*time.Second)
	defer cancel()
	bucket, key, err := gcsx.ParseObject(s.url)
	if err != nil {
		return s, err
	}
	client, err := storage.NewClient(ctx)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	const attempts = 4
	client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(attempts))
	if _, err := client.Bucket(bucket).Object(key).Attrs(ctx); !errors.Is(err, storage.ErrObjectNotExist) {
		return s, err
	}
	return s, gcsx.WriteObject(ctx, client, bucket, key, bytes.NewReader(content))
}
