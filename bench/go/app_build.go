package main

import (
	"sync"
	"time"
)

const buildTargets = 3000

func makeGraph() [][]int {
	graph := make([][]int, buildTargets)
	random := newRandom(1)
	for target := 1; target < buildTargets; target++ {
		reach := target
		if reach > 300 {
			reach = 300
		}
		for left := 1 + random.below(4); left > 0; left-- {
			graph[target] = append(graph[target], target-1-random.below(reach))
		}
	}
	return graph
}

func digest(graph [][]int, target int, digestOf func(input int) uint64) uint64 {
	mixed := uint64(target)
	for _, input := range graph[target] {
		mixed = mixed*31 + digestOf(input)
	}
	return mixed
}

func build(graph [][]int) (sum uint64) {
	outputs := make([]uint64, len(graph))
	built := make([]chan struct{}, len(graph))
	for target := range built {
		built[target] = make(chan struct{})
	}
	jobSlots := make(chan struct{}, 8)
	var all sync.WaitGroup
	for target := len(graph) - 1; target >= 0; target-- {
		target := target
		goIn(&all, func() {
			outputs[target] = digest(graph, target, func(input int) uint64 {
				<-built[input]
				return outputs[input]
			})
			jobSlots <- struct{}{}
			if target%4 == 0 {
				compute(10)
			} else {
				compute(1)
			}
			<-jobSlots
			close(built[target])
		})
	}
	all.Wait()
	for _, output := range outputs {
		sum += output
	}
	return sum
}

func appBuild(targets int) float64 {
	graph := makeGraph()
	outputs := make([]uint64, buildTargets)
	var expected uint64
	for target := range outputs {
		outputs[target] = digest(graph, target, func(input int) uint64 { return outputs[input] })
		expected += outputs[target]
	}
	start := time.Now()
	for built := 0; built < targets; built += buildTargets {
		check(build(graph) == expected, "wrong output")
	}
	return each(time.Since(start), targets)
}
