package pool

import (
	"strings"
	"testing"
)

func TestAPanicBecomesAnErrorThatNamesItsPlace(t *testing.T) {
	var none []int
	err := Each(t.Context(), 3, func(i int) error {
		none[i]++
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), t.Name()) || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
}
