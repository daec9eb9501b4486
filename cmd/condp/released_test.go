package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// digests are those of what each release stored and showed. A line is added with its folder, and never changes.
var digests = map[string]string{
	"kept/v1":  "75ea06d5c4502cbe9eadc09862e0fda43ca5582af837d0d5a87d35cd42a9f09b",
	"kept/v2":  "023bc5b3abbb1eb97f249737172d0c860f952f9fe4fd3d0362dd1903b93b0910",
	"kept/v2b": "5289f3db4561b57a68d9c9a1952ff6027f71714f4c1edd3d1f5fba4a47575c3c",
	"shown/v1": "bb1a89776870809b41d2e4515ed0f150d7ede51c2085e079a56711fba2a6c5f4",
}

// digest returns the SHA-256 of the names and the contents of a folder's files.
func digest(t *testing.T, folder string) string {
	t.Helper()
	w, sum := workspace{t, folder}, sha256.New()
	w.must(fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		_, err = fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256([]byte(w.read(name))), name)
		return err
	}))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func TestReleasedFilesAreUnchanged(t *testing.T) {
	w := workspace{t, "testdata"}
	sets := append(w.glob("kept/*"), w.glob("shown/*")...)
	for _, set := range sets {
		got := digest(t, path.Join(w.folder, set))
		if want, listed := digests[set]; !listed {
			t.Errorf("testdata/%s is new; add it to digests, as %q", set, got)
		} else if got != want {
			t.Errorf("testdata/%s has changed; restore it, as it stands for what users have", set)
		}
	}
	for set := range digests {
		if !slices.Contains(sets, set) {
			t.Errorf("testdata/%s is gone", set)
		}
	}
}

var helpFlag = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)

// A line of flags.txt is a command, and then its flags.
func TestShownFlagsRemain(t *testing.T) {
	t.Parallel()
	w := workspace{t, "testdata"}
	for _, list := range w.glob("shown/*/flags.txt") {
		for line := range strings.Lines(w.read(list)) {
			words := strings.Fields(line)
			help, offered := w.condp(words[0]+" --help"), map[string]bool{}
			w.wantIn(help, "condp "+words[0])
			for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
				offered[match[1]] = true
			}
			for _, flag := range words[1:] {
				if !offered[flag] {
					t.Errorf("condp %s has lost %s, which %s holds", words[0], flag, list)
				}
			}
		}
	}
}

// The columns of the tables are tested in schemas/table. These are the ones that it has no schema of.
func TestShownColumnsOfCSVRemain(t *testing.T) {
	eachKept(t, func(w workspace) {
		w.condp("forecast mixed mixed.csv --samples 2 --out got.csv")
		for text, shown := range map[string]string{
			w.read("got.csv"): "task,env,traj,time,channel,mean,sd,sd_state,lower,upper,status,sample,state,value",
			w.condp("inspect --rows tanks.csv --env tank --dose added"): "env,traj,time,channel,value,role",
		} {
			header, _, _ := strings.Cut(text, "\n")
			for column := range strings.SplitSeq(shown, ",") {
				w.wantIn(","+header+",", ","+column+",")
			}
		}
	})
}

// Each program is an example, whose comment has what it must print.
func TestShownProgramsRun(t *testing.T) {
	t.Parallel()
	w, arguments := workspace{t, "testdata"}, []string{"test", "-vet=off", "-v"}
	programs := w.glob("shown/*/*/*/*_test.go")
	for _, program := range programs {
		arguments = append(arguments, "./testdata/"+path.Dir(program))
	}
	printed, err := exec.CommandContext(t.Context(), "go", arguments...).CombinedOutput()
	if err != nil || strings.Count(string(printed), "--- PASS: Example") < len(programs) {
		t.Errorf("the programs that a release's docs showed: %v\n%s", err, printed)
	}
}
