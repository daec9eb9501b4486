package pipelines

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/schemas/checkpoint"
	"condp/schemas/fault"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

// An inventory tells a run's parts and checkpoints from other files, by its manifest. Where that lists
// a folder, the list decides. In any other folder, the run's own are those that it would give their names.
type inventory struct {
	folder   stages.Folder
	manifest manifest.Manifest
	// writers has, for each of the run's folders, the names that its files may start with.
	writers map[string]map[string]bool
}

func inventoryOf(f stages.Folder, m manifest.Manifest) inventory {
	results, trainings, datasets := map[string]bool{}, map[string]bool{}, map[string]bool{"": true}
	addCell := func(id string) {
		for _, writer := range (stages.Cell{Keys: table.Cell{ID: id}}).Writers() {
			results[writer] = true
		}
	}
	if m.Model != nil {
		addCell(m.Model.Name)
		for _, name := range measuredTrainings(m) {
			trainings[name] = true
		}
	}
	for _, c := range m.Cells {
		addCell(c.ID)
		trainings[c.Checkpoint], datasets[c.Dataset] = true, true
		results[ratesWriter(c.Spec.Model.Name, c.Spec.System)] = true
	}
	maps.Copy(results, trainings)

	v, sole := inventory{f, m, map[string]map[string]bool{f.Checkpoints(): trainings}}, map[string]bool{table.SoleWriter: true}
	for _, t := range f.Results() {
		v.writers[string(t)] = results
	}
	v.writers[string(f.Summary())], v.writers[string(f.Measurements())] = sole, sole
	for name := range datasets {
		for _, t := range (stages.Dataset{Run: f, Name: name}).Tables() {
			v.writers[string(t)] = sole
		}
	}
	return v
}

func (r *run) inventory() inventory { return inventoryOf(r.folder, r.manifest) }

// measuredTrainings names those of a run on the user's data.
func measuredTrainings(m manifest.Manifest) (names []string) {
	if m.Validation == nil {
		return []string{m.Model.Name}
	}
	for fold := range m.Validation.Folds {
		names = append(names, stages.Validation{Keys: table.Cell{ID: m.Model.Name}}.Cell(fold).Keys.ID)
	}
	return names
}

// folders returns the paths of all that the run may have.
func (v inventory) folders() []string { return slices.Sorted(maps.Keys(v.writers)) }

// tables returns the folders without that of the checkpoints.
func (v inventory) tables() []string {
	return slices.DeleteFunc(v.folders(), func(folder string) bool { return folder == v.folder.Checkpoints() })
}

// key returns a folder's name in the manifest.
func (v inventory) key(folder string) string {
	return strings.TrimPrefix(folder, store.Join(string(v.folder)))
}

func (v inventory) owns(folder, name string) bool {
	if listed, ok := v.manifest.Files[v.key(folder)]; ok {
		return listed[name] != ""
	}
	if folder == v.folder.Checkpoints() {
		training, ok := strings.CutSuffix(name, checkpoint.Extension)
		return ok && v.writers[folder][training]
	}
	writer, ok := table.WriterOf(name)
	return ok && v.writers[folder][writer]
}

// A holding is what one of a run's folders holds.
type holding struct {
	folder      string
	own, others []string // names
	committed   bool
}

// atOnce is how many requests are in flight, to hide an object store's latency.
const atOnce = 16

func (v inventory) survey(ctx context.Context, folders ...string) ([]holding, error) {
	holdings := make([]holding, len(folders))
	return holdings, sideBySide(len(folders), func(i int) error {
		h := &holdings[i]
		h.folder = folders[i]
		names, err := store.List(ctx, h.folder)
		for _, name := range names {
			switch {
			case name == table.Marker:
				h.committed = true
			case v.owns(h.folder, name):
				h.own = append(h.own, name)
			default:
				h.others = append(h.others, name)
			}
		}
		return err
	})
}

// sideBySide calls do for the numbers below n, and returns the error of the least that has one.
func sideBySide(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	errs := make([]error, n)
	for i := range n {
		group.Go(func() error {
			errs[i] = do(i)
			return nil
		})
	}
	return cmp.Or(group.Wait(), cmp.Or(errs...))
}

// paths returns those of the run's own files. A table's marker comes before the parts that it vouches for.
func (v inventory) paths(ctx context.Context) (markers, files []string, err error) {
	holdings, err := v.survey(ctx, v.folders()...)
	for _, h := range holdings {
		if h.committed {
			markers = append(markers, store.Join(h.folder, table.Marker))
		}
		for _, name := range h.own {
			files = append(files, store.Join(h.folder, name))
		}
	}
	return markers, files, err
}

func (v inventory) seal(ctx context.Context, folder, name string) (string, error) {
	if t := table.Table(folder); t == v.folder.Training() || t == v.folder.Summary() {
		return manifest.SealTimed(ctx, store.Join(folder, name))
	}
	return manifest.Seal(ctx, store.Join(folder, name))
}

// sealed returns the manifest's files, with those of each folder that it does not list yet.
func (v inventory) sealed(ctx context.Context) (manifest.Files, error) {
	files := manifest.Files{}
	maps.Copy(files, v.manifest.Files)
	holdings, err := v.survey(ctx, slices.DeleteFunc(v.folders(), func(folder string) bool { return files[v.key(folder)] != nil })...)
	if err != nil {
		return nil, err
	}
	for _, h := range slices.DeleteFunc(holdings, func(h holding) bool { return len(h.own) == 0 }) {
		seals := make([]string, len(h.own))
		err := sideBySide(len(seals), func(i int) (err error) {
			seals[i], err = v.seal(ctx, h.folder, h.own[i])
			return err
		})
		if err != nil {
			return nil, err
		}
		files[v.key(h.folder)] = map[string]string{}
		for i, name := range h.own {
			files[v.key(h.folder)][name] = seals[i]
		}
	}
	return files, nil
}

// expected returns the seal of each file that a finished run has in a folder. A manifest with
// no list still tells the names of some, which then have an empty seal.
func (v inventory) expected(folder string) map[string]string {
	f, m := v.folder, v.manifest
	if listed := m.Files[v.key(folder)]; listed != nil || m.Model == nil || m.Validation != nil {
		return listed
	}
	names, writer := map[string]string{}, m.Model.Name
	switch t := table.Table(folder); t {
	case table.Table(f.Checkpoints()):
		names[path.Base(f.Checkpoint(writer))] = ""
	case f.Measurements():
		writer = table.SoleWriter
		fallthrough
	case f.Codes(), f.Embeddings(), f.Parameters():
		for part := range m.Codes {
			names[path.Base(t.PartOf(writer, part))] = ""
		}
	}
	return names
}

// check refuses, by name, a file of some folders that is lost, changed or another run's. A whole table may be
// gone, as users remove some to save space or to keep their data private, but no run does without its models and codes.
func (v inventory) check(ctx context.Context, folders ...string) error {
	holdings, err := v.survey(ctx, folders...)
	for _, h := range holdings {
		essential := v.manifest.Validation == nil && (h.folder == v.folder.Checkpoints() || h.folder == string(v.folder.Codes()))
		if expected := v.expected(h.folder); err == nil && (essential || len(h.own) > 0 || h.committed && len(expected) > 0) {
			err = cmp.Or(v.checkSeals(ctx, h.folder, expected), v.checkOthers(h, inventory{}))
		}
	}
	return err
}

// checkFile is like check, for one file.
func (v inventory) checkFile(ctx context.Context, file string) error {
	folder, name := path.Split(file)
	folder = strings.TrimSuffix(folder, "/")
	return v.checkSeals(ctx, folder, map[string]string{name: v.expected(folder)[name]})
}

func (v inventory) checkSeals(ctx context.Context, folder string, expected map[string]string) error {
	names := slices.Sorted(maps.Keys(expected))
	return sideBySide(len(names), func(i int) error {
		file, want := store.Join(folder, names[i]), expected[names[i]]
		switch seal, err := v.seal(ctx, folder, names[i]); {
		case errors.Is(err, fs.ErrNotExist):
			return store.Damaged(file, fs.ErrNotExist)
		case err == nil && want != "" && seal != want:
			return store.Damaged(file, errors.New("it is not the file that this run wrote, and may be another run's"))
		default:
			return err
		}
	})
}

// checkRoom refuses a file that is not the run's, and would pass for one of next's.
func (v inventory) checkRoom(ctx context.Context, next inventory) error {
	holdings, err := v.survey(ctx, next.folders()...)
	for _, h := range holdings {
		if err == nil {
			err = v.checkOthers(h, next)
		}
	}
	return err
}

func (v inventory) checkOthers(h holding, next inventory) error {
	for _, name := range h.others {
		_, isPart := table.WriterOf(name)
		if isPart && h.folder != v.folder.Checkpoints() || next.owns(h.folder, name) {
			return fault.Inputf("%s is no file of this run, and would be read as one\nMove it out of the folder.", store.Join(h.folder, name))
		}
	}
	return nil
}
