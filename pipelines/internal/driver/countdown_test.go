package driver

import (
	"testing"
	"time"
)

func TestACountdownGoesByThePaceOfItsOwnWork(t *testing.T) {
	var c countdown
	for _, look := range []struct {
		second int
		work   string
		parts  int
		want   string
	}{
		{0, "field", 50, ""}, {1, "field", 49, ""}, {10, "field", 40, "40 s"}, {15, "field", 40, "39 s"},
		{20, "newton", 30, ""}, {50, "newton", 30, ""}, {80, "newton", 29, "29 min"},
		{90, "newton", 400, ""}, {150, "newton", 399, "6.7 h"}, {160, "newton", 0, ""},
	} {
		if got := c.left(look.work, look.parts, time.Unix(int64(look.second), 0)); got != look.want {
			t.Errorf("at %d s: got %q, want %q", look.second, got, look.want)
		}
	}
}
