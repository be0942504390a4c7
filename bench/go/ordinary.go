package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A kind of message, which carries a number below 16.
type kind[T any] struct {
	messageOf func(i int) T
	numberIn  func(message T) int
}

type mailbox[T any] struct{ channel chan T }

func newMailbox[T any](capacity int) *mailbox[T] { return &mailbox[T]{make(chan T, capacity)} }
func (m *mailbox[T]) post(message T)             { m.channel <- message }
func (m *mailbox[T]) take() T                    { return <-m.channel }

type account struct {
	mutex   sync.Mutex
	balance int
}

func (a *account) add(amount int) {
	a.mutex.Lock()
	a.balance += amount
	a.mutex.Unlock()
}

var (
	numbers = kind[int]{func(i int) int { return i % 16 }, func(message int) int { return message }}
	texts   = kind[string]{
		func(i int) string { return "fifteen letters"[:i%16] },
		func(message string) int { return len(message) },
	}

	staticPing    = newMailbox[int](0)
	staticPong    = newMailbox[int](0)
	staticQueue   = newMailbox[int](1024)
	staticAccount account
)

func sumOfMessages(count int) int { return count/16*sumBelow(16) + sumBelow(count%16) }

func endTurn(turns *int) {
	*turns++
	runtime.Gosched()
}

// Go's scheduler does not promise strict turns, so the check is looser than Sinew's.
func yieldWrapped(count int) float64 {
	left, right := 0, 0
	elapsed := race(2, func(task int) {
		if task == 0 {
			for left < count/2 {
				endTurn(&left)
			}
		} else {
			for right < count/2 {
				endTurn(&right)
			}
		}
		check(left+right > count*3/4, "the tasks did not take turns")
	})
	return each(elapsed, count)
}

func bounce[T any](count int, of kind[T], ping, pong *mailbox[T]) float64 {
	elapsed := race(2, func(task int) {
		if task == 0 {
			sum := 0
			for i := 0; i < count; i++ {
				ping.post(of.messageOf(i))
				sum += of.numberIn(pong.take())
			}
			check(sum == sumOfMessages(count), "a ball was lost")
		} else {
			for i := 0; i < count; i++ {
				pong.post(ping.take())
			}
		}
	})
	return each(elapsed, count)
}

func pingpongWrapped[T any](count int, of kind[T]) float64 {
	return bounce(count, of, newMailbox[T](0), newMailbox[T](0))
}

func exchange[T any](count int, of kind[T], queue *mailbox[T]) float64 {
	var total atomic.Int64
	share := count / 4
	elapsed := race(8, func(task int) {
		if task < 4 {
			for i := 0; i < share; i++ {
				queue.post(of.messageOf(i))
			}
		} else {
			sum := 0
			for i := 0; i < share; i++ {
				sum += of.numberIn(queue.take())
			}
			total.Add(int64(sum))
		}
	})
	check(int(total.Load()) == 4*sumOfMessages(share), "wrong sum")
	return each(elapsed, count)
}

func trade(count int, shared *account) float64 {
	before := shared.balance
	elapsed := race(100, func(task int) {
		amount := 3 - task%2*4
		for i, last := 1, count/100; i <= last; i++ {
			shared.add(amount)
			if i%16 == 0 {
				runtime.Gosched()
			}
		}
	})
	check(shared.balance-before == count, "an addition was lost")
	return each(elapsed, count)
}
