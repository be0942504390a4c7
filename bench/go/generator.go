//go:build go1.23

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
