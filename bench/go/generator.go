//go:build go1.23

// Without this, go.mod's old version would select the timers of before Go 1.23.
//go:debug asynctimerchan=0

package main

import "iter"

func init() { workloads["generator"] = generator }

func generator(count int) float64 {
	next, stop := iter.Pull(func(yield func(int) bool) {
		for i := 0; i < count && yield(i); i++ {
		}
	})
	defer stop()
	figure := repeat(count, func(int) int {
		value, _ := next()
		return value
	})
	_, more := next()
	check(!more, "the generator did not end")
	return figure
}
