package store

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// S3 takes 5 GB in one request, and an object in 10,000 parts. Parts of s3Part are cheap to send again.
const s3Part, s3MostParts = 32 << 20, 10_000

func s3PartSize(size int64) int64 { return max(s3Part, (size+s3MostParts-1)/s3MostParts) }

// putInParts uploads a large object. S3 keeps, and charges for, the parts of an upload that is neither completed nor aborted.
func putInParts(ctx context.Context, client *s3.Client, o object, content *io.SectionReader) error {
	// The client sends a checksum of each part unless told not to, and the upload must then announce it.
	var checksum types.ChecksumAlgorithm
	if client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired {
		checksum = types.ChecksumAlgorithmCrc32
	}
	upload, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &o.bucket, Key: &o.key, ChecksumAlgorithm: checksum})
	if err != nil {
		return err
	}
	abort := func(cause error) error {
		const grace = 20 * time.Second
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_, err := client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &o.bucket, Key: &o.key, UploadId: upload.UploadId})
		return errors.Join(cause, err)
	}
	var sent types.CompletedMultipartUpload
	for offset, size := int64(0), s3PartSize(content.Size()); offset < content.Size(); offset += size {
		number := int32(len(sent.Parts) + 1)
		reply, err := client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &o.bucket, Key: &o.key, UploadId: upload.UploadId, PartNumber: &number, ChecksumAlgorithm: checksum,
			Body: io.NewSectionReader(content, offset, min(size, content.Size()-offset)),
		})
		if err != nil {
			return abort(err)
		}
		sent.Parts = append(sent.Parts, types.CompletedPart{PartNumber: &number, ETag: reply.ETag, ChecksumCRC32: reply.ChecksumCRC32})
	}
	_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: &o.bucket, Key: &o.key, UploadId: upload.UploadId, MultipartUpload: &sent})
	if err != nil {
		return abort(err)
	}
	return nil
}
