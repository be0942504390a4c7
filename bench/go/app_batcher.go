package main

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func gather(lines <-chan string, batches chan<- []string) {
	const linesInBatch = 500
	var batch []string
	flush := func() {
		if len(batch) > 0 {
			batches <- batch
			batch = nil
		}
	}
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	defer close(batches)
	for {
		select {
		case line, open := <-lines:
			if !open {
				flush()
				return
			}
			if batch = append(batch, line); len(batch) == linesInBatch {
				flush()
			}
		case <-ticker.C:
			flush()
		}
	}
}

func upload(batches <-chan []string) (sum int64) {
	for batch := range batches {
		sum += int64(sumOfBytes(strings.Join(batch, "")))
		time.Sleep(200 * time.Microsecond)
	}
	return sum
}

func handleRequests(handler, requests int, lines chan<- string) (sum int64) {
	for request := 0; request < requests; request++ {
		computeNanoseconds(500)
		line := "level=info handler=" + strconv.Itoa(handler) +
			" request=" + strconv.Itoa(request) + " status=200\n"
		sum += int64(sumOfBytes(line))
		lines <- line
	}
	return sum
}

func appBatcher(lines int) float64 {
	const handlerCount, uploaders = 200, 4
	start := time.Now()
	log := make(chan string, 1024)
	batches := make(chan []string, uploaders)
	var logged, uploaded atomic.Int64
	var shipper, handlers sync.WaitGroup
	goIn(&shipper, func() { gather(log, batches) })
	for left := uploaders; left > 0; left-- {
		goIn(&shipper, func() { uploaded.Add(upload(batches)) })
	}
	for handler := 0; handler < handlerCount; handler++ {
		handler := handler
		goIn(&handlers, func() { logged.Add(handleRequests(handler, lines/handlerCount, log)) })
	}
	handlers.Wait()
	close(log)
	shipper.Wait()
	check(logged.Load() > 0 && uploaded.Load() == logged.Load(), "a line was lost")
	return each(time.Since(start), lines)
}
