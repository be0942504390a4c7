package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

func sleep(rounds int) float64 {
	const tasks = 10_000
	delays := make([]float64, tasks*rounds)
	for i := range delays {
		delays[i] = -1
	}
	race(tasks, func(task int) {
		for round := 0; round < rounds; round++ {
			length := sleepLength(task, round)
			due := time.Now().Add(length)
			time.Sleep(length)
			delays[task*rounds+round] = microsecondsSince(due)
		}
	})
	return percentile(delays, 99)
}

func period(rounds int) float64 {
	delays := make([]float64, rounds)
	due := time.Now()
	for i := range delays {
		due = due.Add(time.Millisecond)
		time.Sleep(time.Until(due))
		delays[i] = microsecondsSince(due)
	}
	return percentile(delays, 50)
}

func handoff(rounds int) float64 {
	wake := make(chan time.Time, 1)
	report := make(chan float64, 1)
	go func() {
		for woken := range wake {
			report <- microsecondsSince(woken)
		}
	}()
	delays := make([]float64, rounds)
	for i := range delays {
		spinUntil(time.Now().Add(time.Millisecond))
		start := time.Now()
		wake <- start
		spinUntil(start.Add(5 * time.Millisecond))
		delays[i] = <-report
		runtime.Gosched()
	}
	close(wake)
	return percentile(delays, 50)
}

// A goroutine that is locked to its thread is Go's nearest thing to a plain thread.
func foreign(count int) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	answers := make(chan int, 1)
	return repeat(count, func(i int) int {
		go func() { answers <- i }()
		return <-answers
	})
}

// Go preempts the stuck goroutine instead of adding a thread.
func stuck(rounds int, asleep bool) float64 {
	delays := make([]float64, rounds)
	for i := range delays {
		var ran atomic.Bool
		report := make(chan float64, 1)
		due := time.Now()
		if asleep {
			due = due.Add(time.Millisecond)
		}
		go func() {
			time.Sleep(time.Until(due))
			report <- millisecondsSince(due)
			ran.Store(true)
		}()
		if asleep {
			runtime.Gosched()
		}
		for !ran.Load() && time.Since(due) < 200*time.Millisecond {
		}
		delays[i] = <-report
	}
	return percentile(delays, 100)
}
