package pipelines_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"condp/internal/cloudtest"
	"condp/internal/specfile"
	"condp/internal/store"
	"condp/pipelines"
)

// onEachStore gives test an empty folder in each object store.
func onEachStore(t *testing.T, test func(t *testing.T, folder string)) {
	for _, scheme := range []string{"gs", "s3"} {
		t.Run(scheme, func(t *testing.T) {
			if scheme == "s3" && cloudtest.S3() == "" {
				t.Skip("scripts/s3-test runs this against a real server")
			}
			folder := scheme + "://runs/" + t.Name()
			check(t, store.RemoveAll(t.Context(), folder))
			test(t, folder)
		})
	}
}

// download copies a folder to the disk.
func download(t *testing.T, from, to string) string {
	t.Helper()
	paths, folder, err := store.Opener{}.List(t.Context(), from)
	if errors.Is(err, os.ErrNotExist) { // SeaweedFS still lists a folder that was emptied
		return to
	}
	check(t, err)
	if !folder {
		content, err := store.Read(t.Context(), from)
		check(t, err)
		check(t, store.WriteBytes(t.Context(), to, content))
	}
	for _, path := range paths {
		download(t, path, filepath.Join(to, filepath.Base(path)))
	}
	return to
}

func TestObjectStoresGiveTheSameBitsAsADisk(t *testing.T) {
	// chain runs every command, each on what the one before wrote.
	chain := func(t *testing.T, folder string) {
		o := options(t, "direct")
		data := func(split string) pipelines.Data {
			return pipelines.Data{Paths: []string{folder + "/run/dataset/" + split}}
		}
		o.Out = folder + "/run"
		runSmall(t, o)
		o.Out = folder + "/fit"
		_, err := pipelines.Fit(t.Context(), data("train"), smallSpec(t).Model, o)
		check(t, err)
		o.Out = folder + "/new"
		_, err = pipelines.Adapt(t.Context(), folder+"/fit", data("tune"), o)
		check(t, err)
		for _, o.Out = range []string{folder + "/out/f.csv", folder + "/out/parts/"} {
			_, err = pipelines.Forecast(t.Context(), folder+"/new", data("test"), pipelines.DefaultQuestion(), o)
			check(t, err)
		}
	}
	local := t.TempDir()
	chain(t, local)
	onEachStore(t, func(t *testing.T, folder string) {
		chain(t, folder)
		copied := download(t, folder, t.TempDir())
		sameRuns(t, local+"/run", copied+"/run")
		for _, name := range []string{"/fit", "/new", "/out"} {
			sameRuns(t, local+name, copied+name, "manifest.json")
		}
	})
}

func TestObjectsAreWholeAndReadAtAnyOffset(t *testing.T) {
	onEachStore(t, func(t *testing.T, folder string) {
		path, content := folder+"/a b+c%.bin", make([]byte, 5<<19)
		for i := range content {
			content[i] = byte(i % 251)
		}
		check(t, store.WriteBytes(t.Context(), path, content))
		broken := errors.New("broken")
		if err := store.Write(t.Context(), path, func(w io.Writer) error { _, _ = w.Write(content[:9]); return broken }); !errors.Is(err, broken) {
			t.Errorf("a failed write gave %v", err)
		}
		file, size, err := store.Opener{}.Open(t.Context(), path)
		check(t, err)
		for _, offset := range []int64{size - 3, 1<<20 - 5, 0} {
			got, err := io.ReadAll(io.NewSectionReader(file, offset, 1<<21))
			check(t, err)
			if !bytes.Equal(got, content[offset:min(offset+1<<21, size)]) {
				t.Errorf("read %d wrong bytes from %d", len(got), offset)
			}
		}
		file, _, err = store.Opener{}.Open(t.Context(), path)
		check(t, err)
		large := bytes.Repeat(content[1:], 14) // which goes up in parts
		check(t, store.WriteBytes(t.Context(), path, large))
		if _, err := file.ReadAt(make([]byte, 1), 0); err == nil || !strings.Contains(err.Error(), "was replaced") {
			t.Errorf("an object that was replaced after it was opened gave %v", err)
		}
		if got, err := store.Read(t.Context(), path); !bytes.Equal(got, large) {
			t.Errorf("%d bytes came back as %d others: %v", len(large), len(got), err)
		}
		if _, err := store.Read(t.Context(), folder+"/absent"); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("an absent object gave %v", err)
		}
		o := options(t, "direct")
		o.Out = strings.Replace(folder, "runs", "no-such-bucket", 1)
		if _, err := pipelines.Simulate(t.Context(), smallSpec(t), o); err == nil || !strings.Contains(err.Error(), "no-such-bucket") {
			t.Errorf("an absent bucket gave %v", err)
		}
	})
}

func TestAStudyFindsItsBasesInAnObjectStore(t *testing.T) {
	onEachStore(t, func(t *testing.T, folder string) {
		base, err := pipelines.Preset("lv")
		check(t, err)
		check(t, store.WriteBytes(t.Context(), folder+"/base.toml", []byte(base)))
		for path, base := range map[string]string{folder + "/studies/near.toml": "../base.toml", t.TempDir() + "/far.toml": folder + "/base.toml"} {
			check(t, store.WriteBytes(t.Context(), path, fmt.Appendf(nil, "[[sweep]]\nname = 'a'\nbase = %q\n", base)))
			st, err := pipelines.LoadStudy(t.Context(), path, nil, false)
			check(t, err)
			if st.Sweeps[0].Spec.System != "lv" {
				t.Errorf("the base of %s is %+v", path, st.Sweeps[0].Spec)
			}
		}
	})
}

// interlude calls a function in the middle of a command, when its training starts.
type interlude struct {
	stopAt
	do func()
}

func (i *interlude) Advance(step, _ string, _ float64) {
	if do := i.do; step == "training" && do != nil {
		i.do = nil
		do()
	}
}

func TestASecondDriverTakesOverAndTheFirstStops(t *testing.T) {
	test := func(t *testing.T, folder string) {
		for _, seed := range []int64{7, 8} { // the same run, and another in its place
			first := options(t, "direct")
			first.Out = fmt.Sprintf("%s/%d/run", folder, seed)
			second := first
			second.Seed, second.Overwrite = seed, seed != first.Seed
			// The second is stopped too, so that the first meets a live claim.
			first.Progress = &interlude{do: func() {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				second.Progress = stopAt{"adapting", cancel}
				if _, err := pipelines.Run(ctx, specfile.Alone(smallSpec(t)), pipelines.Selection{}, second); !errors.Is(err, context.Canceled) {
					t.Errorf("the second driver gave %v", err)
				}
			}}
			if _, err := pipelines.Run(t.Context(), specfile.Alone(smallSpec(t)), pipelines.Selection{}, first); err == nil || !strings.Contains(err.Error(), "taken over") {
				t.Errorf("the first driver gave %v", err)
			}
			second.Progress, second.Overwrite = nil, false
			copied := download(t, string(runSmall(t, second)), t.TempDir())
			second.Out = options(t, "direct").Out
			sameRuns(t, string(runSmall(t, second)), copied)
		}
	}
	test(t, t.TempDir())
	onEachStore(t, test)
}
