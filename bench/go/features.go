package main

import (
	"context"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A context and a wait group are what errgroup is made of.
func scope(count int) float64 {
	runs := make([]int, 100)
	start := time.Now()
	for batch := 0; batch < count/100; batch++ {
		_, cancel := context.WithCancel(context.Background())
		var group sync.WaitGroup
		for i := range runs {
			slot := &runs[i]
			group.Add(1)
			go func() {
				defer group.Done()
				*slot++
			}()
		}
		group.Wait()
		cancel()
	}
	elapsed := time.Since(start)
	checkAllEqual(runs, count/100)
	return each(elapsed, count)
}

func timeout(count int) float64 {
	return repeat(count, func(i int) int {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		if ctx.Err() != nil {
			return 0
		}
		return i
	})
}

func sharedMutex(count int) float64 {
	var guard sync.RWMutex
	writes := 0
	elapsed := race(100, func(int) {
		seen := 0
		for i, last := 1, count/100; i <= last; i++ {
			if i%16 != 0 {
				guard.RLock()
				seen = writes
				guard.RUnlock()
				continue
			}
			guard.Lock()
			writes++
			guard.Unlock()
			runtime.Gosched()
		}
		check(seen > 0, "a reader saw no write")
	})
	check(writes == count/100/16*100, "a write was lost")
	return each(elapsed, count)
}

func condition(count int) float64 {
	var guard sync.Mutex
	changed := sync.NewCond(&guard)
	turn := 0
	elapsed := race(2, func(task int) {
		for i := 0; i < count/2; i++ {
			guard.Lock()
			for turn%2 != task {
				changed.Wait()
			}
			turn++
			changed.Signal()
			guard.Unlock()
		}
	})
	check(turn == count, "a turn was lost")
	return each(elapsed, count)
}

func semaphore(count int) float64 {
	permits := make(chan struct{}, 10)
	inside, most := 0, 0
	elapsed := race(100, func(int) {
		for i := 0; i < count/100; i++ {
			permits <- struct{}{}
			if inside++; inside > most {
				most = inside
			}
			runtime.Gosched()
			inside--
			<-permits
		}
	})
	check(most == 10, "the semaphore did not admit 10 at once")
	return each(elapsed, count)
}

func promise(count int) float64 {
	return repeat(count, func(i int) int {
		answer := make(chan int, 1)
		go func() { answer <- i }()
		return <-answer
	})
}

func timer(count int) float64 {
	alarm := time.AfterFunc(time.Hour, func() { check(false, "a cancelled timer rang") })
	return repeat(count, func(i int) int {
		alarm.Reset(time.Hour)
		if !alarm.Stop() {
			return 0
		}
		return i
	})
}

// syscall.Getppid does not tell the runtime that it may block; syscall.Syscall does.
func blocking(count int) float64 {
	parent := syscall.Getppid()
	return repeat(count, func(i int) int {
		if id, _, _ := syscall.Syscall(syscall.SYS_GETPPID, 0, 0, 0); int(id) != parent {
			return 0
		}
		return i
	})
}

func blockingSlow(count int) float64 {
	const length = 200 * time.Microsecond
	elapsed := race(32, func(int) {
		for i := 0; i < count/32; i++ {
			start := time.Now()
			left := syscall.NsecToTimespec(int64(length))
			for syscall.Nanosleep(&left, &left) == syscall.EINTR {
			}
			check(time.Since(start) >= length, "a wait ended early")
		}
	})
	return each(elapsed, count)
}
