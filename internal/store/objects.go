package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"gocloud.dev/blob"
)

// A service has what blob leaves to each vendor.
type service interface {
	// with lends a bucket. Only an absent object gives fs.ErrNotExist: blob's own
	// code NotFound also covers a missing permission and a wrong region.
	with(bucket string, use func(*blob.Bucket) error) error
	// pin ties a read to one version. If that is gone, the read gives errReplaced or fs.ErrNotExist.
	pin(version *blob.Attributes, as func(any) bool)
	// upload returns the options for an object of some size, under which alive is called as it goes up.
	upload(to *blob.Bucket, size int64, alive func()) *blob.WriterOptions
	// transcodes reports whether an object is stored in gzip and served without it: whole, whatever range is asked for.
	transcodes(*blob.Attributes) bool
}

var errReplaced = errors.New("it was replaced or deleted while it was being read\nRepeat the command once nothing else writes to it")

// objects is an object store seen as files. It has no rename, and needs none, as
// an object appears only when its upload is complete.
type objects struct{ service }

func bucketAndKey(path string) (bucket, key string) {
	_, rest, _ := strings.Cut(path, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	return bucket, key
}

// A request is one try at an object. It must call alive as it makes progress.
type request struct {
	bucket *blob.Bucket
	key    string
	alive  func()
}

// try makes a request that can be repeated, and names the path in its error as the disk's errors do.
func (s objects) try(ctx context.Context, doing, path string, do func(context.Context, request) error) error {
	bucket, key := bucketAndKey(path)
	err := watched(ctx, func(ctx context.Context, alive func()) error {
		return s.with(bucket, func(b *blob.Bucket) error { return do(ctx, request{b, key, alive}) })
	})
	if err == nil {
		return nil
	}
	if coded, ok := err.(interface{ Unwrap() []error }); ok && strings.HasPrefix(err.Error(), "blob") {
		err = coded.Unwrap()[0] // without blob's preamble, which repeats the key and has a code that may mislead
	}
	return &fs.PathError{Op: doing, Path: path, Err: err}
}

// download copies a part of the object, or with a length of -1 the rest of it.
func (r request) download(ctx context.Context, to io.Writer, offset, length int64, options *blob.ReaderOptions) error {
	body, err := r.bucket.NewRangeReader(ctx, r.key, offset, length, options)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, livelyReader{body, r.alive}) // to its end, which frees the connection
	return err
}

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
	return s.try(ctx, "writing", path, func(ctx context.Context, r request) error {
		ctx, abandon := context.WithCancel(ctx)
		defer abandon()
		w, err := r.bucket.NewWriter(ctx, r.key, s.upload(r.bucket, content.Size(), r.alive))
		if err != nil {
			return err
		}
		if _, err = io.Copy(w, livelyReader{io.NopCloser(io.NewSectionReader(content, 0, content.Size())), r.alive}); err != nil {
			abandon() // or Close would publish a part of the content
		}
		return cmp.Or(err, w.Close())
	})
}

func (s objects) read(ctx context.Context, path string) ([]byte, error) {
	return s.readRange(ctx, path, 0, -1, nil)
}

func (s objects) readRange(ctx context.Context, path string, offset, length int64, options *blob.ReaderOptions) ([]byte, error) {
	var content bytes.Buffer
	err := s.try(ctx, "reading", path, func(ctx context.Context, r request) error {
		content.Reset()
		return r.download(ctx, &content, offset, length, options)
	})
	return content.Bytes(), err
}

func (s objects) attributes(ctx context.Context, doing, path string) (a *blob.Attributes, err error) {
	err = s.try(ctx, doing, path, func(ctx context.Context, r request) error {
		a, err = r.bucket.Attributes(ctx, r.key)
		return err
	})
	return a, err
}

func (s objects) exists(ctx context.Context, path string) (bool, error) {
	if _, key := bucketAndKey(path); key == "" || strings.HasSuffix(key, "/") {
		return false, nil
	}
	_, err := s.attributes(ctx, "finding", path)
	return err == nil, UnlessAbsent(err)
}

func (s objects) list(ctx context.Context, folder string) ([]entry, error) {
	var entries []entry
	err := s.try(ctx, "listing", Join(folder), func(ctx context.Context, r request) error {
		entries = nil
		all := r.bucket.List(&blob.ListOptions{Prefix: r.key, Delimiter: "/"})
		for {
			next, err := all.Next(ctx)
			if err == io.EOF { //nolint:errorlint // a broken connection wraps it, and is not the end of the list
				return nil
			} else if err != nil {
				return err
			}
			r.alive()
			// Consoles mark a folder with an empty object of its own name.
			if name, folder := strings.CutSuffix(strings.TrimPrefix(next.Key, r.key), "/"); name != "" {
				entries = append(entries, entry{name, folder})
			}
		}
	})
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, err
}

func (s objects) remove(ctx context.Context, path string) error {
	return UnlessAbsent(s.try(ctx, "deleting", path, func(ctx context.Context, r request) error { return r.bucket.Delete(ctx, r.key) }))
}

// open gives one version of an object, whatever replaces it later.
func (s objects) open(ctx context.Context, path string) (File, int64, error) {
	version, err := s.attributes(ctx, "opening", path)
	if err != nil {
		return nil, 0, err
	}
	if s.transcodes(version) {
		return s.openWhole(ctx, path)
	}
	pinned := &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
		s.pin(version, as)
		return nil
	}}
	fetch := func(offset, length int64) ([]byte, error) {
		content, err := s.readRange(ctx, path, offset, length, pinned)
		if errors.Is(err, fs.ErrNotExist) {
			err = &fs.PathError{Op: "reading", Path: path, Err: errReplaced}
		}
		return content, err
	}
	return &blocks{size: version.Size, fetch: fetch}, version.Size, nil
}

// openWhole copies a transcoded object. If its name says gzip, its reader expects that, so it is packed again.
func (s objects) openWhole(ctx context.Context, path string) (File, int64, error) {
	held := new(spool)
	err := s.try(ctx, "reading", path, func(ctx context.Context, r request) error {
		if err := held.Close(); err != nil {
			return err
		}
		if !strings.HasSuffix(strings.ToLower(path), ".gz") {
			return r.download(ctx, held, 0, -1, nil)
		}
		packer := gzip.NewWriter(held)
		return errors.Join(r.download(ctx, packer, 0, -1, nil), packer.Close())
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
