package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

var s3Client = sync.OnceValues(func() (*s3.Client, error) {
	settings, err := config.LoadDefaultConfig(context.Background(), config.WithDefaultRegion("us-east-1"))
	if err != nil {
		return nil, err
	}
	return s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // other servers than Amazon's seldom have a host name for each bucket
		o.DisableLogOutputChecksumValidationSkipped = true
	}), nil
})

// s3Moved has a client for each bucket that is in another region than the settings name.
var s3Moved sync.Map

// s3Service is Amazon S3 or a server like it, as the usual AWS settings describe.
type s3Service struct{}

// with calls use with a client for the bucket's region, which it learns from the first refusal.
func (s3Service) with(name string, use func(*blob.Bucket) error) error {
	client, err := s3Client()
	if err != nil {
		return err
	}
	if moved, ok := s3Moved.Load(name); ok {
		client = moved.(*s3.Client)
	}
	try := func() error {
		bucket, err := s3blob.OpenBucket(context.Background(), client, name, nil)
		if err != nil {
			return err
		}
		return cmp.Or(use(bucket), bucket.Close())
	}
	err = try()
	status, region := s3Refusal(err)
	misdirected := status == http.StatusMovedPermanently || status == http.StatusBadRequest
	if misdirected && region != "" && region != client.Options().Region {
		client = s3.New(client.Options(), func(options *s3.Options) { options.Region = region })
		s3Moved.Store(name, client)
		err = try()
		status, _ = s3Refusal(err)
	}
	switch {
	case errors.As(err, new(*types.NoSuchKey)) || errors.As(err, new(*types.NotFound)):
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return errReplaced
	case status == http.StatusMovedPermanently:
		return fmt.Errorf("the bucket %s is not in the region %s\nSet AWS_REGION to its region, and check AWS_ENDPOINT_URL", name, client.Options().Region)
	}
	return err
}

// s3Refusal returns the HTTP status behind an error, and the bucket's region if the reply names it.
func s3Refusal(err error) (status int, region string) {
	refusal, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || refusal.Response == nil || refusal.Response.Response == nil {
		return 0, ""
	}
	return refusal.HTTPStatusCode(), refusal.Response.Header.Get("X-Amz-Bucket-Region")
}

// pin takes the ETag for the version. A version ID would need a further permission, and a versioned bucket.
func (s3Service) pin(version *blob.Attributes, as func(any) bool) {
	var request *s3.GetObjectInput
	if version.ETag != "" && as(&request) {
		request.IfMatch = &version.ETag
	}
}

// S3 takes an object in up to 10,000 parts. Those of s3Part are cheap to hold, and to send again.
const s3Part, s3MostParts = 8 << 20, 10_000

func s3PartSize(size int64) int64 { return max(s3Part, (size+s3MostParts-1)/s3MostParts) }

// upload replaces blob's uploader, which cannot abort once its context has ended.
// S3 keeps, and charges for, the parts of an upload that is neither completed nor aborted.
func (s3Service) upload(to *blob.Bucket, size int64, alive func()) *blob.WriterOptions {
	const grace = 20 * time.Second
	var client *s3.Client
	to.As(&client)
	client = s3.New(client.Options(), func(o *s3.Options) { o.HTTPClient = livelyClient{o.HTTPClient, alive} })
	return &blob.WriterOptions{BeforeWrite: func(as func(any) bool) error {
		if uploader := (*transfermanager.Client)(nil); as(&uploader) {
			*uploader = *transfermanager.New(client, func(o *transfermanager.Options) {
				o.PartSizeBytes, o.Concurrency, o.FailTimeout = s3PartSize(size), 1, grace
				o.RequestChecksumCalculation = client.Options().RequestChecksumCalculation
			})
		}
		return nil
	}}
}

// A livelyClient calls alive as a request's body is sent. The uploader reads a whole part before it sends any.
type livelyClient struct {
	client s3.HTTPClient
	alive  func()
}

func (c livelyClient) Do(r *http.Request) (*http.Response, error) {
	if r.ContentLength != 0 {
		r.Body = livelyReader{r.Body, c.alive}
	}
	return c.client.Do(r)
}

func (s3Service) transcodes(*blob.Attributes) bool { return false }
