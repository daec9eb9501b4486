package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// A service is an object store's API. An absent object gives fs.ErrNotExist.
type service interface {
	// put publishes all of content or none of it.
	put(ctx context.Context, o object, content *io.SectionReader) error
	get(ctx context.Context, o object) (io.ReadCloser, error)
	// getRange reads a part of one version. If that is gone, it gives errReplaced or fs.ErrNotExist.
	getRange(ctx context.Context, o object, version string, offset, length int64) (io.ReadCloser, error)
	stat(ctx context.Context, o object) (attributes, error)
	// list finds the keys that start with o's, each cut after its next slash.
	list(ctx context.Context, o object, found func(key string)) error
	delete(ctx context.Context, o object) error
}

var errReplaced = errors.New("it was replaced or deleted while it was being read\nRepeat the command once nothing else writes to it")

type object struct{ bucket, key string }

type attributes struct {
	size    int64 // as it is stored
	version string
	// transcoded is true of an object that is stored in gzip and served without it: whole, whatever range is asked for.
	transcoded bool
}

func objectAt(path string) object {
	_, rest, _ := strings.Cut(path, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	return object{bucket, key}
}

// objects is an object store seen as files. It has no rename, and needs none, as
// an object appears only when its upload is complete.
type objects struct{ service }

func (s objects) write(ctx context.Context, path string, fill func(io.Writer) error, ready func() error) (err error) {
	var held spool
	defer func() { err = errors.Join(err, held.Close()) }()
	if err := fill(&held); err != nil {
		return writing(path, err)
	}
	content, err := held.content()
	if err != nil {
		return writing(path, err)
	}
	if err := ready(); err != nil {
		return err
	}
	return failed("writing", path, watched(ctx, func(ctx context.Context, alive func()) error {
		return s.put(ctx, objectAt(path), io.NewSectionReader(livelyReaderAt{content, alive}, 0, content.Size()))
	}))
}

func (s objects) read(ctx context.Context, path string) ([]byte, error) {
	var content bytes.Buffer
	err := watched(ctx, func(ctx context.Context, alive func()) error {
		content.Reset()
		return s.download(ctx, objectAt(path), &content, alive)
	})
	return content.Bytes(), failed("reading", path, err)
}

func (s objects) download(ctx context.Context, o object, to io.Writer, alive func()) error {
	body, err := s.get(ctx, o)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, livelyReader{body, alive})
	return err
}

func (s objects) attributes(ctx context.Context, o object) (a attributes, err error) {
	err = watched(ctx, func(ctx context.Context, _ func()) error {
		a, err = s.stat(ctx, o)
		return err
	})
	return a, err
}

func (s objects) exists(ctx context.Context, path string) (bool, error) {
	o := objectAt(path)
	if o.key == "" || strings.HasSuffix(o.key, "/") {
		return false, nil
	}
	_, err := s.attributes(ctx, o)
	return err == nil, failed("finding", path, unlessAbsent(err))
}

func (s objects) list(ctx context.Context, folder string) ([]entry, error) {
	o := objectAt(Join(folder))
	var entries []entry
	err := watched(ctx, func(ctx context.Context, alive func()) error {
		entries = nil
		return s.service.list(ctx, o, func(key string) {
			alive()
			// Consoles mark a folder with an empty object of its own name.
			if name, folder := strings.CutSuffix(strings.TrimPrefix(key, o.key), "/"); name != "" {
				entries = append(entries, entry{name, folder})
			}
		})
	})
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, failed("listing", folder, err)
}

func (s objects) remove(ctx context.Context, path string) error {
	err := watched(ctx, func(ctx context.Context, _ func()) error { return s.delete(ctx, objectAt(path)) })
	return failed("deleting", path, unlessAbsent(err))
}

// open gives one version of an object, whatever replaces it later.
func (s objects) open(ctx context.Context, path string) (File, int64, error) {
	o := objectAt(path)
	a, err := s.attributes(ctx, o)
	if err != nil {
		return nil, 0, failed("opening", path, err)
	}
	if a.transcoded {
		file, size, err := s.openWhole(ctx, o)
		return file, size, failed("reading", path, err)
	}
	fetch := func(offset, length int64) ([]byte, error) {
		content, err := s.readRange(ctx, o, a.version, offset, length)
		return content, failed("reading", path, err)
	}
	return &blocks{size: a.size, fetch: fetch}, a.size, nil
}

func (s objects) readRange(ctx context.Context, o object, version string, offset, length int64) (content []byte, err error) {
	err = watched(ctx, func(ctx context.Context, alive func()) error {
		body, err := s.getRange(ctx, o, version, offset, length)
		if err != nil {
			return err
		}
		defer body.Close()
		content, err = io.ReadAll(livelyReader{body, alive}) // to its end, which frees the connection
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errReplaced
	}
	return content, err
}

// openWhole copies a transcoded object. If its name says gzip, its reader expects that, so it is packed again.
func (s objects) openWhole(ctx context.Context, o object) (File, int64, error) {
	held := new(spool)
	err := watched(ctx, func(ctx context.Context, alive func()) error {
		if err := held.Close(); err != nil {
			return err
		}
		if !strings.HasSuffix(strings.ToLower(o.key), ".gz") {
			return s.download(ctx, o, held, alive)
		}
		packer := gzip.NewWriter(held)
		return errors.Join(s.download(ctx, o, packer, alive), packer.Close())
	})
	var content *io.SectionReader
	if err == nil {
		content, err = held.content()
	}
	if err != nil {
		return nil, 0, errors.Join(err, held.Close())
	}
	return struct {
		io.ReaderAt
		io.Closer
	}{content, held}, content.Size(), nil
}

// failed names the path in an error, as the disk's errors do.
func failed(doing, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: doing, Path: path, Err: err}
}
