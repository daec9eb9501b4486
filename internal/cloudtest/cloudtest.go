// Package cloudtest keeps the tests that can reach a cloud's client on this machine.
package cloudtest

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// S3 returns the URL of the server of scripts/s3-test, which has the bucket "runs". It is empty if there is none.
func S3() string {
	if url := os.Getenv("CONDP_TEST_S3"); strings.HasPrefix(url, "http://127.0.0.1:") {
		return url
	}
	return ""
}

// Main runs a package's tests with a home folder of their own, and a fake gs://runs.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "condp-test-")
	if err != nil {
		panic(err)
	}
	stop, err := fake(home)
	if err != nil {
		panic(err)
	}
	m.Run()
	stop()
	if err := os.RemoveAll(home); err != nil {
		panic(err)
	}
}

// fake points every client of Google's or Amazon's at this machine, and gives them throw-away credentials.
func fake(home string) (stop func(), err error) {
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Metadata-Flavor", "Google")
		if !strings.HasSuffix(r.URL.Path, "/token") {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, `{"access_token": "throw-away", "expires_in": 3600, "token_type": "Bearer"}`)
	}))
	storage, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"})
	if err != nil {
		return nil, err
	}
	storage.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "runs"})
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "GOOGLE_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	s3 := S3()
	if s3 == "" {
		s3 = metadata.URL
	}
	for name, value := range map[string]string{
		"TMPDIR": home, "HOME": home, "APPDATA": home, "USERPROFILE": home,
		"GCE_METADATA_HOST": metadata.Listener.Addr().String(), "STORAGE_EMULATOR_HOST": storage.URL(),
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": s3, "AWS_ACCESS_KEY_ID": "throw", "AWS_SECRET_ACCESS_KEY": "away",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return func() { storage.Stop(); metadata.Close() }, err
}
