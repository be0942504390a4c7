// Mirrors common/measure.hpp and the start barrier of ours/row.hpp.

package main

import (
	"fmt"
	"os"
	"sort"
	"strings"
	"sync"
	"time"
)

const stepsPerMicrosecond = 600

func check(right bool, problem string) {
	if !right {
		fmt.Fprintln(os.Stderr, problem)
		os.Exit(1)
	}
}

//go:noinline
func computeNanoseconds(nanoseconds int) uint64 {
	state := uint64(1)
	for left := nanoseconds * stepsPerMicrosecond / 1000; left > 0; left-- {
		state ^= state << 13
		state ^= state >> 7
		state ^= state << 17
	}
	return state
}

func compute(microseconds int) uint64 { return computeNanoseconds(microseconds * 1000) }

type random uint64

func newRandom(seed int) random { return random(seed) * 0x9e3779b97f4a7c15 }

func (state *random) below(limit int) int {
	*state = *state*6364136223846793005 + 1442695040888963407
	return int((*state >> 32) * random(limit) >> 32)
}

func work(microseconds int) {
	if microseconds > 0 {
		compute(microseconds)
	}
}

func spinUntil(deadline time.Time) {
	for time.Until(deadline) > 0 {
	}
}

func sleepLength(task, round int) time.Duration {
	return time.Duration(1000+(task*7919+round*104729)%9001) * time.Microsecond
}

func microsecondsSince(start time.Time) float64 { return float64(time.Since(start)) / 1e3 }
func millisecondsSince(start time.Time) float64 { return float64(time.Since(start)) / 1e6 }

func each(elapsed time.Duration, count int) float64 { return float64(elapsed) / float64(count) }

func percentile(delays []float64, percent int) float64 {
	sort.Float64s(delays)
	check(delays[0] >= 0, "a wait ended early")
	return delays[(len(delays)-1)*percent/100]
}

func statusKiB(field string) float64 {
	status, err := os.ReadFile("/proc/self/status")
	_, rest, found := strings.Cut(string(status), field)
	check(err == nil && found, "cannot read /proc/self/status")
	return float64(number(strings.Fields(rest)[0]))
}

func sumBelow(count int) int { return count * (count - 1) / 2 }

func sumOfBytes(text string) (sum int) {
	for i := 0; i < len(text); i++ {
		sum += int(text[i])
	}
	return sum
}

// goIn is WaitGroup.Go, which Go lacks before 1.25.
func goIn(group *sync.WaitGroup, body func()) {
	group.Add(1)
	go func() {
		defer group.Done()
		body()
	}()
}

func checkAllEqual(runs []int, expected int) {
	for _, actual := range runs {
		check(actual == expected, "a task did not run once")
	}
}

func race(tasks int, body func(index int)) time.Duration {
	var ready, finished sync.WaitGroup
	gate := make(chan struct{})
	ready.Add(tasks)
	finished.Add(tasks)
	for index := 0; index < tasks; index++ {
		go func(index int) {
			ready.Done()
			<-gate
			body(index)
			finished.Done()
		}(index)
	}
	ready.Wait()
	start := time.Now()
	close(gate)
	finished.Wait()
	return time.Since(start)
}

// repeat times count calls of step(i), each of which must return its i.
func repeat(count int, step func(i int) int) float64 {
	sum := 0
	start := time.Now()
	for i := 0; i < count; i++ {
		sum += step(i)
	}
	elapsed := time.Since(start)
	check(sum == sumBelow(count), "wrong sum")
	return each(elapsed, count)
}
