package runners

import (
	"errors"
	"net"
)

// preparePrism submits to a prism that the user has started. The SDK's own would
// listen on every interface, and run whatever it was sent.
func preparePrism(r *Runner, c Config) error {
	if _, _, err := net.SplitHostPort(c.Endpoint); err != nil {
		return errors.New("the prism runner needs --endpoint HOST:PORT, the address of a prism that you have started\n" +
			"Or leave out --runner: the direct runner gives the same results")
	}
	if c != (Config{Runner: c.Runner, Endpoint: c.Endpoint, WorkerBinary: c.WorkerBinary, TempLocation: c.TempLocation}) {
		return errors.New("the prism runner takes only --endpoint, --worker-binary and --temp-location")
	}
	return jobServer{Config: c, adopt: func(j serverJob) job { return j }}.prepare(r)
}
