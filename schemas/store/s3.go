package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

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

// s3Service is Amazon S3 or a server like it, as the usual AWS settings describe.
type s3Service struct{}

func (s3Service) with(use func(*s3.Client) error) error {
	client, err := s3Client()
	if err == nil {
		err = use(client)
	}
	if errors.As(err, new(*types.NoSuchKey)) || errors.As(err, new(*types.NotFound)) {
		return fs.ErrNotExist
	}
	return err
}

func (s s3Service) put(ctx context.Context, o object, content *io.SectionReader) error {
	return s.with(func(client *s3.Client) error {
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &o.bucket, Key: &o.key, Body: content})
		return err
	})
}

func (s s3Service) get(ctx context.Context, o object, offset, length int64) (body io.ReadCloser, err error) {
	request := &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key}
	if length >= 0 {
		request.Range = new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	err = s.with(func(client *s3.Client) error {
		reply, err := client.GetObject(ctx, request)
		if err == nil {
			body = reply.Body
		}
		return err
	})
	return body, err
}

func (s s3Service) size(ctx context.Context, o object) (size int64, err error) {
	err = s.with(func(client *s3.Client) error {
		reply, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
		if err == nil && reply.ContentLength != nil {
			size = *reply.ContentLength
		}
		return err
	})
	return size, err
}

func (s s3Service) list(ctx context.Context, o object) (keys []string, err error) {
	err = s.with(func(client *s3.Client) error {
		pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &o.key, Delimiter: new("/")})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, found := range page.Contents {
				keys = append(keys, *found.Key)
			}
			for _, found := range page.CommonPrefixes {
				keys = append(keys, *found.Prefix)
			}
		}
		return nil
	})
	return keys, err
}

func (s s3Service) delete(ctx context.Context, o object) error {
	return s.with(func(client *s3.Client) error {
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key})
		return err
	})
}
