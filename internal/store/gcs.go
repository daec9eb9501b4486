package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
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

func (gcs) with(name string, use func(*blob.Bucket) error) error {
	client, err := gcsClient()
	if err != nil {
		return err
	}
	bucket, err := gcsblob.OpenBucket(context.Background(), nil, name, &gcsblob.Options{Client: client})
	if err != nil {
		return err
	}
	if err = cmp.Or(use(bucket), bucket.Close()); errors.Is(err, storage.ErrObjectNotExist) {
		return fs.ErrNotExist
	}
	return err
}

func (gcs) pin(version *blob.Attributes, as func(any) bool) {
	var found storage.ObjectAttrs
	var handle **storage.ObjectHandle
	if version.As(&found) && as(&handle) {
		*handle = (*handle).Generation(found.Generation)
	}
}

func (gcs) upload(_ *blob.Bucket, size int64, _ func()) *blob.WriterOptions {
	return &blob.WriterOptions{BufferSize: int(min(size+1, gcsChunk))}
}

func (gcs) transcodes(a *blob.Attributes) bool { return a.ContentEncoding == "gzip" }
