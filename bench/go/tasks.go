package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func yields(count, tasks int) float64 {
	var begun, overlapped atomic.Int64
	elapsed := race(tasks, func(int) {
		begun.Add(1)
		for left := count / tasks; left > 0; left-- {
			runtime.Gosched()
		}
		if int(begun.Load()) == tasks {
			overlapped.Add(1)
		}
	})
	least := 1
	if runtime.GOMAXPROCS(0) == 1 {
		least = tasks
	}
	check(int(overlapped.Load()) >= least, "the tasks did not take turns")
	return each(elapsed, count)
}

// Go compiles a generic function once for each underlying type, so each array length below gets
// code of its own.
type site interface {
	[1]byte | [2]byte | [3]byte | [4]byte
}

//go:noinline
func yieldFrom1[S site](s S) int {
	runtime.Gosched()
	return len(s)
}

//go:noinline
func yieldFrom2[S site](s S) int { return yieldFrom1(s) + len(s) }

//go:noinline
func yieldFrom3[S site](s S) int { return yieldFrom2(s) + len(s) }

func yieldOften[S site](times int) int {
	var s S
	sum := 0
	for ; times > 0; times-- {
		sum += yieldFrom3(s)
	}
	return sum
}

func yieldSites(count int) float64 {
	sites := []func(int) int{
		yieldOften[[1]byte], yieldOften[[2]byte], yieldOften[[3]byte], yieldOften[[4]byte],
	}
	var sum atomic.Int64
	elapsed := race(1000, func(task int) { sum.Add(int64(sites[task%4](count / 1000))) })
	check(int(sum.Load()) == count/4*3*(1+2+3+4), "wrong sum")
	return each(elapsed, count)
}

// startAll starts a task for each slot, which adds 1 to it and is then done.
func batches(count, size int, startAll func(slots []int, group *sync.WaitGroup)) float64 {
	runs := make([]int, size)
	start := time.Now()
	for batch := 0; batch < count/size; batch++ {
		var group sync.WaitGroup
		group.Add(size)
		startAll(runs, &group)
		group.Wait()
	}
	elapsed := time.Since(start)
	checkAllEqual(runs, count/size)
	return each(elapsed, count)
}

func spawn(count, batch int) float64 {
	return batches(count, batch, func(slots []int, group *sync.WaitGroup) {
		for i := range slots {
			slot := &slots[i]
			go func() {
				*slot++
				group.Done()
			}()
		}
	})
}

func spawnLarge(count int) float64 {
	var kibibyte [128]int
	for i := range kibibyte {
		kibibyte[i] = 1
	}
	return batches(count, 1000, func(slots []int, group *sync.WaitGroup) {
		for i := range slots {
			go func(own [128]int, slot *int) {
				*slot += own[*slot%len(own)]
				group.Done()
			}(kibibyte, &slots[i])
		}
	})
}

// Go has no priorities, so this is the same work without them.
func prioritiesSpawn(count int) float64 {
	return batches(count, 1000, func(slots []int, group *sync.WaitGroup) {
		for i := range slots {
			slot := &slots[i]
			go func() {
				runtime.Gosched()
				*slot++
				group.Done()
			}()
		}
	})
}

func sumByWaitGroup(first, size int) int {
	if size == 1 {
		return first
	}
	var node struct {
		sums  [10]int
		group sync.WaitGroup
	}
	node.group.Add(10)
	for i := range node.sums {
		i := i
		go func() {
			node.sums[i] = sumByWaitGroup(first+i*(size/10), size/10)
			node.group.Done()
		}()
	}
	node.group.Wait()
	total := 0
	for _, sum := range node.sums {
		total += sum
	}
	return total
}

// A channel is what a goroutine has in place of a handle.
func sumByChannel(first, size int) int {
	if size == 1 {
		return first
	}
	sums := make(chan int, 10)
	for i := 0; i < 10; i++ {
		go func(first int) { sums <- sumByChannel(first, size/10) }(first + i*(size/10))
	}
	total := 0
	for i := 0; i < 10; i++ {
		total += <-sums
	}
	return total
}

func skynet(count int, sum func(first, size int) int) float64 {
	start := time.Now()
	check(sum(0, count) == sumBelow(count), "wrong sum")
	return millisecondsSince(start)
}

func parked(count int) float64 {
	channel := make(chan int)
	var arrived, finished sync.WaitGroup
	var released atomic.Int64
	arrived.Add(count)
	finished.Add(count)
	wait := func() {
		arrived.Done()
		if _, open := <-channel; !open {
			released.Add(1)
		}
		finished.Done()
	}
	before := statusKiB("VmRSS:")
	for i := 0; i < count; i++ {
		go wait()
	}
	arrived.Wait()
	after := statusKiB("VmRSS:")
	check(released.Load() == 0, "a task did not wait")
	close(channel)
	finished.Wait()
	check(int(released.Load()) == count, "a task was not released")
	return (after - before) * 1024 / float64(count)
}

func computeFlat(count int) uint64 {
	var sum atomic.Uint64
	var group sync.WaitGroup
	group.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			sum.Add(compute(20))
			group.Done()
		}()
	}
	group.Wait()
	return sum.Load()
}

func computeTree(leaves int) uint64 {
	if leaves == 1 {
		return compute(20)
	}
	few := leaves / 8
	if few == 0 {
		few = 1
	}
	sums := make(chan uint64, 2)
	go func() { sums <- computeTree(few) }()
	go func() { sums <- computeTree(leaves - few) }()
	return <-sums + <-sums
}

func parallel(count int, computeAll func(int) uint64) float64 {
	expected := compute(20) * uint64(count)
	start := time.Now()
	check(computeAll(count) == expected, "wrong sum")
	return millisecondsSince(start)
}
