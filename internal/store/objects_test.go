package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"google.golang.org/api/option"

	"condp/internal/cloudtest"
)

func TestMain(m *testing.M) { cloudtest.Main(m) }

func require(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // which never fails
	return content
}

// A wire stands in for the network, so that a test can have a clock of its own.
type wire func(*http.Request) (*http.Response, error)

func (w wire) RoundTrip(r *http.Request) (*http.Response, error) { return w(r) }

func wireTo(handler http.HandlerFunc) wire {
	return func(r *http.Request) (*http.Response, error) {
		reply := httptest.NewRecorder()
		handler(reply, r)
		if r.Body != nil {
			r.Body.Close()
		}
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		return reply.Result(), nil
	}
}

// connect puts both vendors' clients on a wire until the test ends.
func connect(t *testing.T, w wire) {
	google, err := newGCSClient(option.WithHTTPClient(&http.Client{Transport: w}))
	usual, s3Err := s3Client()
	require(t, err, s3Err)
	amazon := s3.New(usual.Options(), func(o *s3.Options) { o.HTTPClient = &http.Client{Transport: w} })
	oldGCS, oldS3 := gcsClient, s3Client
	gcsClient = func() (*storage.Client, error) { return google, nil }
	s3Client = func() (*s3.Client, error) { return amazon, nil }
	t.Cleanup(func() {
		gcsClient, s3Client = oldGCS, oldS3
		s3Moved.Clear()
		require(t, google.Close())
	})
}

func TestAGzipEncodedObjectIsReadAsItsNameSays(t *testing.T) {
	plain := noise(2*blockSize + tailSize)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(plain)
	require(t, err, packer.Close())
	client, err := gcsClient()
	require(t, err)
	for _, name := range []string{"levels.csv", "levels.csv.gz"} {
		upload := client.Bucket("runs").Object(name).NewWriter(t.Context())
		upload.ContentEncoding = "gzip"
		_, err := upload.Write(packed.Bytes())
		require(t, err, upload.Close())

		file, size, err := Opener{}.Open(t.Context(), "gs://runs/"+name)
		require(t, err)
		var content io.Reader = io.NewSectionReader(file, 0, size)
		if strings.HasSuffix(name, ".gz") {
			content, err = gzip.NewReader(content)
			require(t, err)
		}
		got, err := io.ReadAll(content)
		require(t, err, file.Close())
		if !bytes.Equal(got, plain) {
			t.Errorf("the %d bytes of %s were read as %d others", len(plain), name, len(got))
		}
	}
}

func TestAnObjectThatIsReplacedIsNotReadAsAMixture(t *testing.T) {
	test := func(path string) {
		require(t, WriteBytes(t.Context(), path, noise(2*blockSize)))
		file, _, err := Opener{}.Open(t.Context(), path)
		require(t, err)
		_, err = file.ReadAt(make([]byte, 1), 0)
		require(t, err, WriteBytes(t.Context(), path, make([]byte, 2*blockSize)))
		if _, err := file.ReadAt(make([]byte, 1), blockSize); !errors.Is(err, errReplaced) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	test("gs://runs/replaced")
	newFakeS3(t)
	test("s3://runs/replaced")
}

// A trickle gives a byte at a time, each a little before the patience ends, and then perhaps hangs.
type trickle struct {
	request *http.Request
	left    int
	hangs   bool
}

func (b *trickle) Read(p []byte) (int, error) {
	if b.left == 0 && !b.hangs {
		return 0, io.EOF
	}
	var arrival <-chan time.Time
	if b.left > 0 {
		arrival = time.After(longestSilence - time.Second)
	}
	select {
	case <-b.request.Context().Done():
		return 0, b.request.Context().Err()
	case <-arrival:
		b.left--
		return copy(p, "x"), nil
	}
}

func TestAServiceThatMakesNoProgressIsGivenUp(t *testing.T) {
	_, err := s3Client() // outside any test's clock
	require(t, err)
	silent := wireTo(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for _, path := range []string{"gs://runs/a", "s3://runs/a"} {
		synctest.Test(t, func(t *testing.T) {
			connect(t, silent)
			_, readErr := Read(t.Context(), path)
			_, listErr := List(t.Context(), path)
			_, _, openErr := Opener{}.Open(t.Context(), path)
			for i, err := range []error{readErr, listErr, openErr, WriteBytes(t.Context(), path, []byte("a")), Remove(t.Context(), path)} {
				if !errors.Is(err, errStalled) || !strings.Contains(err.Error(), path) {
					t.Errorf("request %d for %s gave %v", i, path, err)
				}
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		connect(t, wireTo(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
		if err := WriteBytes(t.Context(), "gs://runs/a", []byte("a")); !errors.Is(err, errStalled) {
			t.Errorf("an upload that is refused for ever gave %v", err)
		}
	})
}

func TestASlowReadGoesOnAndAStalledOneStartsAgain(t *testing.T) {
	_, err := s3Client() // outside the test's clock
	require(t, err)
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		connect(t, func(r *http.Request) (*http.Response, error) {
			requests++
			body := &trickle{request: r, left: 5, hangs: requests == 1}
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(body), ContentLength: -1}, nil
		})
		if content, err := Read(t.Context(), "s3://runs/a"); string(content) != "xxxxx" || requests != 2 {
			t.Errorf("%d requests gave %q: %v", requests, content, err)
		}
	})
}
