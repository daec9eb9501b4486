//go:build linux

// Scale is the program behind scripts/bench-scale.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"condp/internal/partfile"
)

var (
	folder   = flag.String("folder", "", "that holds condp and any cluster's state, and takes the data")
	endpoint = flag.String("endpoint", "", "of Flink's job server; with none, the runner is direct")
)

var commands = []string{"fit known --equations law.txt --out run --overwrite", "forecast run new --out forecast/"}

func main() {
	flag.Parse()
	fmt.Println("| Command | Environments | All CPU | Workers | Driver | Driver's share | Driver's memory | Wall |\n| --- | --- | --- | --- | --- | --- | --- | --- |")
	var sizes []float64
	var costs [][]cost
	for _, arg := range flag.Args() {
		environments, err := strconv.Atoi(arg)
		if err != nil {
			log.Fatal(err)
		}
		each, err := runAll(environments)
		if err != nil {
			log.Fatal(err)
		}
		sizes, costs = append(sizes, float64(environments)), append(costs, each)
	}
	if err := judge(sizes, costs); err != nil {
		log.Fatal(err)
	}
}

// runAll fits so many environments, and forecasts as many new ones.
func runAll(environments int) (costs []cost, err error) {
	in := func(name string) string { return filepath.Join(*folder, name) }
	err = errors.Join(writeData(in("known"), "k", environments), writeData(in("new"), "n", environments), os.WriteFile(in("law.txt"), []byte(law), 0o666))
	if err != nil {
		return nil, err
	}
	for _, line := range commands {
		args := strings.Fields(line)
		if *endpoint != "" {
			args = append(args, "--runner", "flink", "--endpoint", *endpoint)
		}
		cmd := exec.Command(in("condp"), args...)
		cmd.Dir = *folder
		c, err := measure(cmd)
		if err != nil {
			return nil, err
		}
		fmt.Printf("| `%s` | %d | %.0f s | %.0f s | %.1f s | %.1f%% | %.0f MB | %.0f s |\n", args[0], environments, c.all(), c.workers, c.driver, 100*c.driver/c.all(), c.megabytes, c.wall)
		costs = append(costs, c)
	}
	const asked = 8 // times of each environment
	if rows, err := partfile.Count(context.Background(), in("forecast")); err != nil || rows != int64(asked*environments) {
		return nil, errors.Join(fmt.Errorf("the forecast has %d rows", rows), err)
	}
	return costs, nil
}

// judge holds the last size's costs to the limits.
func judge(sizes []float64, costs [][]cost) (missed error) {
	limit := func(command, what string, got, most float64) {
		if got >= most {
			missed = errors.Join(missed, fmt.Errorf("%s: %s is %.3g, and the limit is %.3g", command, what, got, most))
		}
	}
	last := len(sizes) - 1
	for i, c := range costs[last] {
		command := strings.Fields(commands[i])[0]
		if *endpoint == "" {
			limit(command, "the memory in MB", c.megabytes, 2000)
		} else {
			limit(command, "the driver's memory in MB", c.megabytes, 300)
			limit(command, "the driver's share of the CPU time", c.driver/c.all(), 0.05)
		}
		limit(command, "the growth of the CPU time", c.all()/costs[0][i].all(), 1.1*sizes[last]/sizes[0])
	}
	return missed
}
