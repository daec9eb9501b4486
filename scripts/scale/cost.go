//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A cost is what one command took. Its times are CPU seconds, but for the last.
type cost struct {
	driver, workers, java, wall float64
	megabytes                   float64 // the driver's peak
}

func (c cost) all() float64 { return c.driver + c.workers + c.java }

// measure runs a command, beside any cluster whose state is in its folder.
func measure(cmd *exec.Cmd) (cost, error) {
	java, workers := clusterSeconds(cmd.Dir)
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	state := cmd.ProcessState
	c := cost{driver: (state.UserTime() + state.SystemTime()).Seconds(), wall: time.Since(start).Seconds()}
	c.megabytes = float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
	c.java, c.workers = clusterSeconds(cmd.Dir)
	c.java, c.workers = c.java-java, c.workers-workers
	return c, nil
}

// clusterSeconds returns the CPU time so far of the cluster's JVMs, and of the workers that they have started.
func clusterSeconds(state string) (java, workers float64) {
	files, _ := filepath.Glob(filepath.Join(state, "*.pid")) // The patterns are well formed.
	jvms := map[string]bool{}
	for _, file := range files {
		pid, _ := os.ReadFile(file)
		jvms[strings.TrimSpace(string(pid))] = true
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range processes {
		stat, err := os.ReadFile(path)
		if err != nil { // It has ended since.
			continue
		}
		// See proc_pid_stat(5). The fields after the name start with the third.
		const parent, own, reaped, ticksPerSecond = 4 - 3, 14 - 3, 16 - 3, 100
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		seconds := func(at int) float64 {
			user, _ := strconv.ParseFloat(fields[at], 64)
			system, _ := strconv.ParseFloat(fields[at+1], 64)
			return (user + system) / ticksPerSecond
		}
		if jvms[filepath.Base(filepath.Dir(path))] {
			java, workers = java+seconds(own), workers+seconds(reaped)
		} else if jvms[fields[parent]] {
			workers += seconds(own) + seconds(reaped)
		}
	}
	return java, workers
}
