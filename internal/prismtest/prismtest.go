// Package prismtest gives tests the prism of scripts/with-prism. No test starts
// one itself, as it would listen on every interface.
package prismtest

import (
	"os"

	"condp/runners"
)

// Endpoint is the job server's address, or empty if there is none.
func Endpoint() string { return os.Getenv("CONDP_TEST_PRISM") }

// OrDirect chooses prism if there is one, and otherwise the direct runner.
func OrDirect() runners.Config {
	if Endpoint() == "" {
		return runners.Config{Runner: "direct"}
	}
	return runners.Config{Runner: "prism", Endpoint: Endpoint()}
}
