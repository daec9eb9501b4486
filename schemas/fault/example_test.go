package fault_test

import (
	"errors"
	"fmt"

	"condp/schemas/fault"
)

func ExampleSeal() {
	for _, cause := range []error{fault.Inputf("no \"time\" column\nUse --time."), errors.New("disk full")} {
		fromRunner := fmt.Errorf("job 7 failed: %q", fault.Seal(cause).Error())
		err := fault.Unseal(fromRunner)
		fmt.Println(fault.IsInput(err), err)
	}
	// Output:
	// true no "time" column
	// Use --time.
	// false disk full
}
