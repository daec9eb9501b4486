package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/iterator"
)

// attempts bounds the tries of a request, so that a service that does not answer is soon reported.
const attempts = 5

var gcsClient = sync.OnceValues(func() (*storage.Client, error) {
	client, err := storage.NewClient(context.Background(), storage.WithJSONReads())
	if err == nil {
		// By default the client repeats no unconditional write. Ours may all be repeated.
		client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(attempts), storage.WithBackoff(gax.Backoff{Initial: time.Second / 2}))
	}
	return client, err
})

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
		w.ChunkSize = int(min(content.Size()+1, int64(w.ChunkSize))) // the size of its buffer
		if _, err := io.Copy(w, content); err != nil {
			return err
		}
		return w.Close()
	})
}

func (g gcs) get(ctx context.Context, o object, offset, length int64) (body io.ReadCloser, err error) {
	err = g.with(o, func(h *storage.ObjectHandle) error {
		body, err = h.NewRangeReader(ctx, offset, length)
		return err
	})
	return body, err
}

func (g gcs) size(ctx context.Context, o object) (size int64, err error) {
	err = g.with(o, func(h *storage.ObjectHandle) error {
		attributes, err := h.Attrs(ctx)
		if err == nil {
			size = attributes.Size
		}
		return err
	})
	return size, err
}

func (gcs) list(ctx context.Context, o object) (keys []string, err error) {
	client, err := gcsClient()
	if err != nil {
		return nil, err
	}
	for all := client.Bucket(o.bucket).Objects(ctx, &storage.Query{Prefix: o.key, Delimiter: "/"}); ; {
		found, err := all.Next()
		if errors.Is(err, iterator.Done) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		keys = append(keys, found.Name+found.Prefix) // one of the two is empty
	}
}

func (g gcs) delete(ctx context.Context, o object) error {
	return g.with(o, func(h *storage.ObjectHandle) error { return h.Delete(ctx) })
}
