package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

func crowd(count, size int) float64 {
	var sum atomic.Int64
	start := time.Now()
	for round := 0; round < count/size; round++ {
		race(size, func(task int) { sum.Add(int64(task)) })
	}
	elapsed := time.Since(start)
	check(int(sum.Load()) == count/size*sumBelow(size), "wrong sum")
	return each(elapsed, count)
}

//go:noinline
func use32KiB(seed int) int {
	var buffer [4096]int
	for i := range buffer {
		buffer[i] = seed
	}
	return buffer[seed%len(buffer)]
}

func parkedDeep(count int) float64 {
	silent := make(chan int)
	var arrived, finished sync.WaitGroup
	var sum atomic.Int64
	arrived.Add(count)
	finished.Add(count)
	before := statusKiB("VmRSS:")
	for i := 0; i < count; i++ {
		go func(i int) {
			kept := use32KiB(i)
			arrived.Done()
			<-silent
			sum.Add(int64(kept))
			finished.Done()
		}(i)
	}
	arrived.Wait()
	time.Sleep(3 * time.Second)
	after := statusKiB("VmRSS:")
	check(sum.Load() == 0, "a task did not wait")
	close(silent)
	finished.Wait()
	check(int(sum.Load()) == sumBelow(count), "wrong sum")
	return (after - before) * 1.024 / float64(count)
}

func cancelAll(count int) float64 {
	silent := make(chan int)
	ctx, cancel := context.WithCancel(context.Background())
	var arrived, finished sync.WaitGroup
	var cancelled atomic.Int64
	arrived.Add(count)
	finished.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			defer finished.Done()
			defer cancelled.Add(1)
			arrived.Done()
			select {
			case <-silent:
				check(false, "a wait was not cancelled")
			case <-ctx.Done():
			}
		}()
	}
	arrived.Wait()
	start := time.Now()
	cancel()
	finished.Wait()
	elapsed := time.Since(start)
	check(int(cancelled.Load()) == count, "a task did not end")
	return each(elapsed, count)
}

// A receiver belongs to one goroutine, and gives -1 if the time runs out.
type receiver func(channel chan int, limit time.Duration) int

func contextReceiver() receiver {
	return func(channel chan int, limit time.Duration) int {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		select {
		case value := <-channel:
			return value
		case <-ctx.Done():
			return -1
		}
	}
}

// One timer serves every wait, which is quicker than time.After.
func timerReceiver() receiver {
	timer := time.NewTimer(time.Hour)
	return func(channel chan int, limit time.Duration) int {
		timer.Reset(limit)
		select {
		case value := <-channel:
			return value
		case <-timer.C:
			return -1
		}
	}
}

func timeouts(count int, newReceiver func() receiver) float64 {
	const clients = 10_000
	rounds := count / clients
	inboxes := makeChannels(clients, 0)
	silent := make(chan int)
	elapsed := race(clients+1, func(task int) {
		receive := newReceiver()
		for round := 0; round < rounds; round++ {
			if task == clients {
				for _, inbox := range inboxes {
					inbox <- round
				}
				continue
			}
			limit := time.Minute + 1000*sleepLength(task, round)
			check(receive(inboxes[task], limit) == round, "a request was lost")
			if (task+round)%1000 == 0 {
				check(receive(silent, 100*time.Microsecond) == -1, "no timeout came")
			}
		}
	})
	return each(elapsed, count)
}
