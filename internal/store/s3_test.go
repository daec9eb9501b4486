package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A fakeS3 has the behaviour of Amazon's that the server of scripts/s3-test lacks, or cannot be made to show.
type fakeS3 struct {
	region       string
	hidesRegion  bool
	misdirected  int
	objects      map[string][]byte
	parts        [][]byte // of the one upload in progress
	beforePart   func(number int)
	largestWrite int
}

func newFakeS3(t *testing.T) *fakeS3 {
	f := &fakeS3{region: "us-east-1", objects: map[string][]byte{}, beforePart: func(int) {}}
	connect(t, wireTo(f.serve))
	return f
}

func (f *fakeS3) serve(w http.ResponseWriter, r *http.Request) {
	if !strings.Contains(r.Header.Get("Authorization"), "/"+f.region+"/s3/") {
		if !f.hidesRegion {
			w.Header().Set("X-Amz-Bucket-Region", f.region)
		}
		f.misdirected++
		w.WriteHeader(http.StatusMovedPermanently)
		return
	}
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	f.largestWrite = max(f.largestWrite, len(body))
	switch query := r.URL.Query(); {
	case query.Has("uploads"):
		f.parts = [][]byte{}
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case query.Has("partNumber"):
		number, _ := strconv.Atoi(query.Get("partNumber"))
		f.beforePart(number)
		f.parts = append(f.parts[:number-1], body)
	case query.Has("uploadId") && r.Method == http.MethodDelete:
		f.parts = nil
	case query.Has("uploadId"):
		f.objects[r.URL.Path] = bytes.Join(f.parts[:bytes.Count(body, []byte("<Part>"))], nil)
		f.parts = nil
		fmt.Fprint(w, "<CompleteMultipartUploadResult/>")
	case r.Method == http.MethodPut:
		f.objects[r.URL.Path] = body
	default:
		content := f.objects[r.URL.Path]
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, md5.Sum(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content)) // which honours Range and If-Match
	}
}

func TestALargeObjectGoesUpInParts(t *testing.T) {
	f, content := newFakeS3(t), noise(spoolInMemory+1000)
	require(t, WriteBytes(t.Context(), "s3://runs/large", content))
	if !bytes.Equal(f.objects["/runs/large"], content) || f.largestWrite != s3Part {
		t.Errorf("%d of %d bytes arrived, up to %d at once", len(f.objects["/runs/large"]), len(content), f.largestWrite)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	f.beforePart = func(int) { interrupt() }
	if err := WriteBytes(ctx, "s3://runs/stopped", content); !errors.Is(err, context.Canceled) || f.parts != nil || len(f.objects) != 1 {
		t.Errorf("Ctrl-C gave %v, and left %d parts and %d objects", err, len(f.parts), len(f.objects))
	}

	const largestObject, largestPart = 5 << 40, 5 << 30
	if size := s3PartSize(largestObject); size*10_000 < largestObject || size > largestPart {
		t.Errorf("the largest object has parts of %d bytes", size)
	}
}

func TestABucketIsFoundInItsOwnRegion(t *testing.T) {
	f := newFakeS3(t)
	f.region = "eu-north-1"
	require(t, WriteBytes(t.Context(), "s3://far/a", []byte("whole")))
	if content, err := Read(t.Context(), "s3://far/a"); string(content) != "whole" || f.misdirected != 1 {
		t.Errorf("read %q after %d requests to the wrong region: %v", content, f.misdirected, err)
	}
	f.hidesRegion = true
	if _, err := Exists(t.Context(), "s3://other/a"); err == nil || !strings.Contains(err.Error(), "Set AWS_REGION") {
		t.Errorf("a redirection to nowhere gave %v", err)
	}
}

func TestASlowUploadGoesOn(t *testing.T) {
	_, err := s3Client() // outside the test's clock
	require(t, err)
	synctest.Test(t, func(t *testing.T) {
		connect(t, wireTo(func(_ http.ResponseWriter, r *http.Request) {
			for err := error(nil); err == nil; time.Sleep(time.Second) {
				_, err = io.CopyN(io.Discard, r.Body, 32<<10)
			}
		}))
		require(t, WriteBytes(t.Context(), "s3://runs/a", noise(8<<20)))
	})
}

func TestAListThatBreaksOffIsAnError(t *testing.T) {
	_, err := s3Client() // outside the test's clock
	require(t, err)
	synctest.Test(t, func(t *testing.T) {
		connect(t, func(*http.Request) (*http.Response, error) { return nil, io.EOF })
		for _, folder := range []string{"s3://runs/a", "gs://runs/a"} {
			if names, err := List(t.Context(), folder); err == nil {
				t.Errorf("%s was said to hold %q", folder, names)
			}
		}
	})
}

func TestARefusalIsNotTakenForAnAbsentObject(t *testing.T) {
	connect(t, wireTo(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	for _, path := range []string{"s3://runs/a", "gs://runs/a"} {
		_, existsErr := Exists(t.Context(), path)
		_, readErr := Read(t.Context(), path)
		for i, err := range []error{existsErr, readErr, Remove(t.Context(), path)} {
			if err == nil || errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "NotFound") {
				t.Errorf("request %d for %s gave %v", i, path, err)
			}
		}
	}
}
