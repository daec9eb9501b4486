package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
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
func (s3Service) with(o object, use func(*s3.Client) error) error {
	client, err := s3Client()
	if err != nil {
		return err
	}
	if moved, ok := s3Moved.Load(o.bucket); ok {
		client = moved.(*s3.Client)
	}
	err = use(client)
	status, region := s3Refusal(err)
	misdirected := status == http.StatusMovedPermanently || status == http.StatusBadRequest
	if misdirected && region != "" && region != client.Options().Region {
		client = s3.New(client.Options(), func(options *s3.Options) { options.Region = region })
		s3Moved.Store(o.bucket, client)
		err = use(client)
		status, _ = s3Refusal(err)
	}
	switch {
	case errors.As(err, new(*types.NoSuchKey)) || errors.As(err, new(*types.NotFound)):
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return errReplaced
	case status == http.StatusMovedPermanently:
		return fmt.Errorf("the bucket %s is not in the region %s\nSet AWS_REGION to its region, and check AWS_ENDPOINT_URL", o.bucket, client.Options().Region)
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

func (s s3Service) put(ctx context.Context, o object, content *io.SectionReader) error {
	return s.with(o, func(client *s3.Client) error {
		if content.Size() > s3Part {
			return putInParts(ctx, client, o, content)
		}
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &o.bucket, Key: &o.key, Body: io.NewSectionReader(content, 0, content.Size())})
		return err
	})
}

func (s s3Service) get(ctx context.Context, o object) (io.ReadCloser, error) {
	return s.body(ctx, o, &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key})
}

// getRange takes the ETag for the version. A version ID would need a further permission, and a versioned bucket.
func (s s3Service) getRange(ctx context.Context, o object, version string, offset, length int64) (io.ReadCloser, error) {
	request := &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key, Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))}
	if version != "" {
		request.IfMatch = &version
	}
	return s.body(ctx, o, request)
}

func (s s3Service) body(ctx context.Context, o object, request *s3.GetObjectInput) (body io.ReadCloser, err error) {
	err = s.with(o, func(client *s3.Client) error {
		reply, err := client.GetObject(ctx, request)
		if err == nil {
			body = reply.Body
		}
		return err
	})
	return body, err
}

func (s s3Service) stat(ctx context.Context, o object) (a attributes, err error) {
	err = s.with(o, func(client *s3.Client) error {
		reply, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
		if err == nil {
			a = attributes{size: aws.ToInt64(reply.ContentLength), version: aws.ToString(reply.ETag)}
		}
		return err
	})
	return a, err
}

func (s s3Service) list(ctx context.Context, o object, found func(string)) error {
	return s.with(o, func(client *s3.Client) error {
		pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &o.key, Delimiter: new("/")})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, file := range page.Contents {
				found(*file.Key)
			}
			for _, folder := range page.CommonPrefixes {
				found(*folder.Prefix)
			}
		}
		return nil
	})
}

func (s s3Service) delete(ctx context.Context, o object) error {
	return s.with(o, func(client *s3.Client) error {
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key})
		return err
	})
}
