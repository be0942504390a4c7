package main

import (
	"strings"
	"time"
)

func streamStrings(count int) float64 {
	text := strings.Repeat("x", 64)
	channel := make(chan string, 128)
	elapsed := race(2, func(task int) {
		if task == 0 {
			for i := 0; i < count; i++ {
				channel <- strings.Clone(text[:32+i%32])
			}
			close(channel)
		} else {
			sum := 0
			for message := range channel {
				sum += len(message)
			}
			check(sum == count/32*(32*32+sumBelow(32)), "wrong sum")
		}
	})
	return each(elapsed, count)
}

func streamBlocks(count int) float64 {
	channel := make(chan [32]int64, 128)
	elapsed := race(2, func(task int) {
		if task == 0 {
			for i := int64(0); i < int64(count); i++ {
				channel <- [32]int64{0: i, 31: i}
			}
			close(channel)
		} else {
			sum := 0
			for block := range channel {
				sum += int(block[0] + block[31])
			}
			check(sum == 2*sumBelow(count), "wrong sum")
		}
	})
	return each(elapsed, count)
}

func ring(count int) float64 {
	const tasks = 500
	links := makeChannels(tasks, 0)
	elapsed := race(tasks, func(task int) {
		in, out := links[task], links[(task+1)%tasks]
		token := 0
		for lap := 0; lap < count/tasks; lap++ {
			if task == 0 {
				out <- token + 1
			}
			token = <-in
			if task != 0 {
				out <- token + 1
			}
		}
		check(task != 0 || token == count, "the token missed a task")
	})
	return each(elapsed, count)
}

func pipeline(count int) float64 {
	const stages = 10
	links := makeChannels(stages+1, 16)
	elapsed := race(stages+2, func(stage int) {
		switch stage {
		case 0:
			for i := 0; i < count; i++ {
				links[0] <- i
			}
			close(links[0])
		case stages + 1:
			sum := 0
			for value := range links[stages] {
				sum += value
			}
			check(sum == sumBelow(count)+count*stages, "wrong sum")
		default:
			out := links[stage]
			for value := range links[stage-1] {
				out <- value + 1
			}
			close(out)
		}
	})
	return each(elapsed, count)
}

func fanIn(count int) float64 {
	const senders = 1000
	channel := make(chan int, 64)
	share := count / senders
	elapsed := race(senders+1, func(task int) {
		if task < senders {
			for i := 0; i < share; i++ {
				channel <- i
			}
		} else {
			sum := 0
			for i := 0; i < count; i++ {
				sum += <-channel
			}
			check(sum == senders*sumBelow(share), "wrong sum")
		}
	})
	return each(elapsed, count)
}

func filter(prime int, in <-chan int, out chan<- int) {
	for number := range in {
		if number%prime != 0 {
			out <- number
		}
	}
	close(out)
}

func sieve(limit int) float64 {
	start := time.Now()
	last := make(chan int)
	go func(out chan<- int) {
		for number := 2; number < limit; number++ {
			out <- number
		}
		close(out)
	}(last)
	sum := 0
	for prime, open := <-last; open; prime, open = <-last {
		sum += prime
		next := make(chan int)
		go filter(prime, last, next)
		last = next
	}
	elapsed := millisecondsSince(start)
	for number := 2; number < limit; number++ {
		factor := 2
		for factor*factor <= number && number%factor != 0 {
			factor++
		}
		if factor*factor > number {
			sum -= number
		}
	}
	check(sum == 0, "wrong primes")
	return elapsed
}
