package runners

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"condp/internal/cloudtest"
)

func TestMain(m *testing.M) { cloudtest.Main(m) }

// A wire serves requests with no network, so that a test can have a clock of its own. It loses the replies that have no body.
type wire struct{ http.Handler }

func (w wire) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	w.ServeHTTP(reply, r)
	if reply.Body.Len() == 0 {
		return nil, errors.New("connection reset")
	}
	return reply.Result(), nil
}

// interruptedAfter returns a context that Ctrl-C ends.
func interruptedAfter(t *testing.T, wait time.Duration) context.Context {
	ctx, interrupt := context.WithCancel(t.Context())
	time.AfterFunc(wait, interrupt)
	return ctx
}

// wantError requires an error of a kind, unless that is nil, which says each of some things.
func wantError(t *testing.T, err, kind error, says ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v %q", err, kind, says)
	}
	for _, want := range says {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q does not say %q", err, want)
		}
	}
}
