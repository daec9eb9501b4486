package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"condp/schemas/input"
)

// A service is an object store's API. An absent object gives fs.ErrNotExist.
type service interface {
	// put publishes all of content or none of it.
	put(ctx context.Context, o object, content *io.SectionReader) error
	// get reads length bytes from offset, or the whole object if length is negative.
	get(ctx context.Context, o object, offset, length int64) (io.ReadCloser, error)
	size(ctx context.Context, o object) (int64, error)
	// list returns the keys that start with o's, each cut after its next slash.
	list(ctx context.Context, o object) ([]string, error)
	delete(ctx context.Context, o object) error
}

type object struct{ bucket, key string }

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
	defer func() { err = errors.Join(err, held.discard()) }()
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
	return failed("writing", path, s.put(ctx, objectAt(path), content))
}

func (s objects) read(ctx context.Context, path string) ([]byte, error) {
	return s.readRange(ctx, path, 0, -1)
}

func (s objects) readRange(ctx context.Context, path string, offset, length int64) ([]byte, error) {
	body, err := s.get(ctx, objectAt(path), offset, length)
	if err != nil {
		return nil, failed("reading", path, err)
	}
	content, err := io.ReadAll(body)
	return content, failed("reading", path, errors.Join(err, body.Close()))
}

func (s objects) exists(ctx context.Context, path string) (bool, error) {
	o := objectAt(path)
	if o.key == "" || strings.HasSuffix(o.key, "/") {
		return false, nil
	}
	_, err := s.size(ctx, o)
	return err == nil, failed("finding", path, unlessAbsent(err))
}

func (s objects) list(ctx context.Context, folder string) ([]entry, error) {
	o := objectAt(Join(folder))
	keys, err := s.service.list(ctx, o)
	var entries []entry
	for _, key := range keys {
		// Consoles mark a folder with an empty object of its own name.
		if name, folder := strings.CutSuffix(strings.TrimPrefix(key, o.key), "/"); name != "" {
			entries = append(entries, entry{name, folder})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, failed("listing", folder, err)
}

func (s objects) remove(ctx context.Context, path string) error {
	return failed("deleting", path, unlessAbsent(s.delete(ctx, objectAt(path))))
}

func (s objects) open(ctx context.Context, path string) (input.File, int64, error) {
	size, err := s.size(ctx, objectAt(path))
	fetch := func(offset, length int64) ([]byte, error) { return s.readRange(ctx, path, offset, length) }
	return &blocks{size: size, fetch: fetch}, size, failed("opening", path, err)
}

// failed names the path in an error, as the disk's errors do.
func failed(doing, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: doing, Path: path, Err: err}
}
