package main

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func sleeper(milliseconds, percent int) float64 {
	end := time.Now().Add(time.Duration(milliseconds) * time.Millisecond)
	var delays []float64
	race(9, func(task int) {
		for more := true; more; more = time.Until(end) > 0 {
			if task == 0 {
				due := time.Now().Add(time.Millisecond)
				time.Sleep(time.Millisecond)
				delays = append(delays, millisecondsSince(due))
			} else {
				spinUntil(time.Now().Add(3 * time.Millisecond))
				runtime.Gosched()
			}
		}
	})
	return percentile(delays, percent)
}

func rwlocks(count int) float64 {
	var shards [16]struct {
		sync.RWMutex
		credit, debit int
		_             [24]byte // fills the cache line
	}
	elapsed := race(64, func(task int) {
		random := newRandom(task)
		for i, last := 1, count/64; i <= last; i++ {
			computeNanoseconds(200)
			shard := &shards[random.below(len(shards))]
			if i%10 == 0 {
				shard.Lock()
				shard.credit++
				shard.debit--
				shard.Unlock()
			} else {
				shard.RLock()
				if shard.credit+shard.debit != 0 {
					check(false, "a reader saw half a write")
				}
				shard.RUnlock()
			}
		}
	})
	writes := 0
	for i := range shards {
		writes += shards[i].credit
	}
	check(writes == count/10, "a write was lost")
	return each(elapsed, count)
}

// sleepUnlessDone returns whether the whole time passed.
func sleepUnlessDone(ctx context.Context, length time.Duration) bool {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

func askReplicas(question int, ended *atomic.Int64) int {
	ctx, cancel := context.WithCancel(context.Background())
	answers := make(chan int, 3)
	var replicas sync.WaitGroup
	replicas.Add(3)
	for replica := 0; replica < 3; replica++ {
		go func(replica int) {
			defer replicas.Done()
			defer ended.Add(1)
			if replica == question%3 || sleepUnlessDone(ctx, time.Minute) {
				answers <- replica
			}
		}(replica)
	}
	first := <-answers
	cancel()
	replicas.Wait()
	return first
}

func hedge(count int) float64 {
	const clients = 50
	elapsed := race(clients, func(int) {
		var ended atomic.Int64
		for i := 0; i < count/clients; i++ {
			check(askReplicas(i, &ended) == i%3, "the wrong replica won")
			check(int(ended.Load()) == 3*(i+1), "a loser outlived its race")
		}
	})
	return each(elapsed, count) / 1000
}

func callBackends(request int) int {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var replies [3]int
	var calls sync.WaitGroup
	calls.Add(len(replies))
	for backend := range replies {
		go func(backend int) {
			defer calls.Done()
			if sleepUnlessDone(ctx, time.Duration(backend+1)*100*time.Microsecond) {
				replies[backend] = request
			}
		}(backend)
	}
	calls.Wait()
	return replies[0] + replies[1] + replies[2]
}

func fanOut(count int) float64 {
	const clients = 1000
	elapsed := race(clients, func(int) {
		for i := 1; i <= count/clients; i++ {
			check(callBackends(i) == 3*i, "a call failed")
		}
	})
	return each(elapsed, count) / 1000
}

func phases(count int) float64 {
	expected := compute(10)
	start := time.Now()
	for round := 0; round < count; round++ {
		compute(30)
		var results [8]uint64
		var jobs sync.WaitGroup
		jobs.Add(len(results))
		for i := range results {
			go func(result *uint64) {
				*result = compute(10)
				jobs.Done()
			}(&results[i])
		}
		jobs.Wait()
		for _, result := range results {
			check(result == expected, "a job did not run")
		}
	}
	return each(time.Since(start), count) / 1000
}
