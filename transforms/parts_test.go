package transforms

import (
	"context"
	"runtime"
	"testing"
	"weak"

	"github.com/samber/lo"

	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/staged"
	"condp/internal/work"
)

func TestACommandsModelIsLetGoAfterEachBatch(t *testing.T) {
	r := lo.Must(runs.Open(t.Context(), "../cmd/condp/testdata/kept/v2b/equations"))
	in := &staged.Input{Known: runs.Known{Fitted: r.MeasuredCell()}}
	f := lo.Must(openRun(t.Context(), "", in, predict.Question{OnlyAhead: true}))
	answers := staged.Answers{Folder: t.TempDir()}
	var loaded weak.Pointer[predict.Model]
	err := f.each(t.Context(), work.Batch{Span: work.Span{To: 1}}, answers.Story, nil, func(_ context.Context, m *predict.Model, _ staged.Part, _ work.Relay) error {
		loaded = weak.Make(m)
		return nil
	})
	if err != nil || loaded == (weak.Pointer[predict.Model]{}) {
		t.Fatal("no model was loaded:", err)
	}
	runtime.GC()
	if loaded.Value() != nil {
		t.Error("the model is still held")
	}
	runtime.KeepAlive(f)
}
