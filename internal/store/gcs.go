package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"sync"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
)

// attempts bounds the tries of a request, so that a service that does not answer is soon reported.
// The client does not apply it to uploads, which only their context ends.
const attempts = 5

// gcsChunk is how much one request uploads. Only a finished one is a sign of life, so it is kept small.
const gcsChunk = 4 << 20

var gcsClient = sync.OnceValues(func() (*storage.Client, error) { return newGCSClient() })

func newGCSClient(options ...option.ClientOption) (*storage.Client, error) {
	client, err := storage.NewClient(context.Background(), append(options, storage.WithJSONReads())...)
	if err == nil {
		// By default the client repeats no unconditional write. Ours may all be repeated.
		client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(attempts), storage.WithBackoff(gax.Backoff{Initial: time.Second / 2}))
	}
	return client, err
}

// gcs is Google Cloud Storage, with the application's default credentials.
type gcs struct{}

func (gcs) with(o object, use func(*storage.ObjectHandle) error) error {
	client, err := gcsClient()
	if err == nil {
		err = use(client.Bucket(o.bucket).Object(o.key))
	}
	if errors.Is(err, storage.ErrObjectNotExist) {
		return fs.ErrNotExist
	}
	return err
}

func (g gcs) put(ctx context.Context, o object, content *io.SectionReader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // abandons an upload that was not closed
	return g.with(o, func(h *storage.ObjectHandle) error {
		w := h.NewWriter(ctx)
		w.ChunkSize = int(min(content.Size()+1, gcsChunk)) // the size of its buffer
		if _, err := io.Copy(w, content); err != nil {
			return err
		}
		return w.Close()
	})
}

func (g gcs) get(ctx context.Context, o object) (body io.ReadCloser, err error) {
	err = g.with(o, func(h *storage.ObjectHandle) error {
		body, err = h.NewReader(ctx)
		return err
	})
	return body, err
}

func (g gcs) getRange(ctx context.Context, o object, version string, offset, length int64) (body io.ReadCloser, err error) {
	generation, err := strconv.ParseInt(version, 10, 64)
	if err != nil {
		return nil, err
	}
	err = g.with(o, func(h *storage.ObjectHandle) error {
		body, err = h.Generation(generation).NewRangeReader(ctx, offset, length)
		return err
	})
	return body, err
}

func (g gcs) stat(ctx context.Context, o object) (a attributes, err error) {
	err = g.with(o, func(h *storage.ObjectHandle) error {
		found, err := h.Attrs(ctx)
		if err == nil {
			a = attributes{found.Size, strconv.FormatInt(found.Generation, 10), found.ContentEncoding == "gzip"}
		}
		return err
	})
	return a, err
}

func (gcs) list(ctx context.Context, o object, found func(string)) error {
	client, err := gcsClient()
	if err != nil {
		return err
	}
	for all := client.Bucket(o.bucket).Objects(ctx, &storage.Query{Prefix: o.key, Delimiter: "/"}); ; {
		next, err := all.Next()
		if errors.Is(err, iterator.Done) {
			return nil
		} else if err != nil {
			return err
		}
		found(next.Name + next.Prefix) // one of the two is empty
	}
}

func (g gcs) delete(ctx context.Context, o object) error {
	return g.with(o, func(h *storage.ObjectHandle) error { return h.Delete(ctx) })
}
