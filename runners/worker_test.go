package runners_test

import (
	"log"
	"log/slog"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/runners"
)

func TestInitSilencesBeamAndNotTheProgram(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	log.SetFlags(log.Lmsgprefix)
	runners.Init()
	r, err := runners.New(runners.Config{})
	if err == nil {
		err = r.Run(t.Context(), func(s beam.Scope) { beam.Impulse(s) })
	}
	log.Print("plain")
	slog.Info("structured")
	if got, want := logged.String(), "plain\nINFO structured\n"; got != want || err != nil {
		t.Errorf("the log has %q, want %q: %v", got, want, err)
	}
}
