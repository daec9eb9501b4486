package driver

import (
	"strings"
	"testing"

	"condp/runners"
	"condp/schemas/fault"
)

func TestDataflowsWorkersReachOnlyCloudStorage(t *testing.T) {
	d := Driver{Runner: runners.Runner{Name: "dataflow", Remote: true, Cloud: true}}
	if _, err := d.Reach("gs://runs/a"); err != nil {
		t.Error("gs:// is refused: ", err)
	}
	for folder, want := range map[string]string{"s3://runs/a": "no credentials", "runs/a": "cannot see"} {
		if _, err := d.Reach(folder); !fault.IsInput(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "gs://") {
			t.Errorf("%s gave %v", folder, err)
		}
	}
}
