package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

func makeChannels(count, capacity int) []chan int {
	channels := make([]chan int, count)
	for i := range channels {
		channels[i] = make(chan int, capacity)
	}
	return channels
}

func pingpong(count, pairs, load int) float64 {
	pings, pongs := makeChannels(pairs, 0), makeChannels(pairs, 0)
	trips := count / pairs
	elapsed := race(2*pairs, func(task int) {
		ping, pong := pings[task/2], pongs[task/2]
		if task%2 == 0 {
			ball := 0
			for i := 0; i < trips; i++ {
				work(load)
				ping <- ball
				ball = <-pong
			}
			check(ball == trips, "a ball was lost")
		} else {
			for i := 0; i < trips; i++ {
				ball := <-ping
				work(load)
				pong <- ball + 1
			}
		}
	})
	return each(elapsed, count)
}

func mpmc(count, load int) float64 {
	channel := make(chan int, 1024)
	var total atomic.Int64
	share := count / 4
	elapsed := race(8, func(task int) {
		if task < 4 {
			for i := 0; i < share; i++ {
				work(load)
				channel <- i
			}
		} else {
			sum := 0
			for i := 0; i < share; i++ {
				sum += <-channel
				work(load)
			}
			total.Add(int64(sum))
		}
	})
	check(int(total.Load()) == 4*sumBelow(share), "wrong sum")
	return each(elapsed, count)
}

func mutex(count, load int) float64 {
	var guarded struct {
		sync.Mutex
		total int
	}
	elapsed := race(100, func(int) {
		for i, last := 1, count/100; i <= last; i++ {
			work(load)
			guarded.Lock()
			guarded.total++
			guarded.Unlock()
			if i%16 == 0 {
				runtime.Gosched()
			}
		}
	})
	check(guarded.total == count, "an addition was lost")
	return each(elapsed, count)
}

func readHeavy(count int) float64 {
	var guard sync.RWMutex
	credit, debit := 0, 0
	elapsed := race(100, func(task int) {
		for i, last := 1, count/100; i <= last; i++ {
			if (i+task*10)%1000 == 0 {
				guard.Lock()
				credit++
				debit--
				guard.Unlock()
			} else {
				guard.RLock()
				if credit+debit != 0 {
					check(false, "a reader saw half a write")
				}
				guard.RUnlock()
			}
			if i%16 == 0 {
				runtime.Gosched()
			}
		}
	})
	check(credit == count/1000, "a write was lost")
	return each(elapsed, count)
}

func receiveFrom2(channels []chan int) (value int) {
	select {
	case value = <-channels[0]:
	case value = <-channels[1]:
	}
	return value
}

func receiveFrom8(channels []chan int) (value int) {
	select {
	case value = <-channels[0]:
	case value = <-channels[1]:
	case value = <-channels[2]:
	case value = <-channels[3]:
	case value = <-channels[4]:
	case value = <-channels[5]:
	case value = <-channels[6]:
	case value = <-channels[7]:
	}
	return value
}

func selects(count, ways, capacity int, receiveAny func([]chan int) int) float64 {
	channels := makeChannels(ways, capacity)
	share := count / ways
	elapsed := race(ways+1, func(task int) {
		if task < ways {
			channel := channels[task]
			for i := 0; i < share; i++ {
				channel <- i
			}
		} else {
			sum := 0
			for i := 0; i < count; i++ {
				sum += receiveAny(channels)
			}
			check(sum == ways*sumBelow(share), "wrong sum")
		}
	})
	return each(elapsed, count)
}
