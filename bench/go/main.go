// The workloads of ours/, under the same names, in Go. README.md describes the command line.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
)

var workloads = map[string]func(count int) float64{
	"yield2":            func(n int) float64 { return yields(n, 2) },
	"yield1k":           func(n int) float64 { return yields(n, 1000) },
	"yield_sites":       yieldSites,
	"yield10k":          func(n int) float64 { return yields(n, 10_000) },
	"spawn":             func(n int) float64 { return spawn(n, 1000) },
	"spawn10":           func(n int) float64 { return spawn(n, 10) },
	"spawn1m":           func(n int) float64 { return spawn(n, 1_000_000) },
	"spawn_large":       spawnLarge,
	"priorities_spawn":  prioritiesSpawn,
	"crowd10":           func(n int) float64 { return crowd(n, 10) },
	"crowd10k":          func(n int) float64 { return crowd(n, 10_000) },
	"crowd1m":           func(n int) float64 { return crowd(n, 1_000_000) },
	"cancel10k":         cancelAll,
	"cancel100k":        cancelAll,
	"timeouts_block":    func(n int) float64 { return timeouts(n, contextReceiver) },
	"timeouts_select":   func(n int) float64 { return timeouts(n, timerReceiver) },
	"stream_strings":    streamStrings,
	"stream_blocks":     streamBlocks,
	"ring":              ring,
	"pipeline":          pipeline,
	"fan_in":            fanIn,
	"priorities_fan_in": fanIn,
	"sieve":             sieve,
	"read_heavy":        readHeavy,
	"blocking":          blocking,
	"blocking_slow":     blockingSlow,
	"skynet_wait_group": func(n int) float64 { return skynet(n, sumByWaitGroup) },
	"skynet_handles":    func(n int) float64 { return skynet(n, sumByChannel) },
	"spawn_wait":        func(n int) float64 { return crowd(n, 1000) },
	"parked_deep":       parkedDeep,
	"yield_wrapped":     yieldWrapped,
	"pingpong_wrapped":  func(n int) float64 { return pingpongWrapped(n, numbers) },
	"pingpong_strings":  func(n int) float64 { return pingpongWrapped(n, texts) },
	"pingpong_static":   func(n int) float64 { return bounce(n, numbers, staticPing, staticPong) },
	"mpmc_wrapped":      func(n int) float64 { return exchange(n, numbers, newMailbox[int](1024)) },
	"mpmc_strings":      func(n int) float64 { return exchange(n, texts, newMailbox[string](1024)) },
	"mpmc_static":       func(n int) float64 { return exchange(n, numbers, staticQueue) },
	"mutex_wrapped":     func(n int) float64 { return trade(n, new(account)) },
	"mutex_static":      func(n int) float64 { return trade(n, &staticAccount) },
	"mpmc_apart":        func(n int) float64 { return mpmc(n, 0) },
	"mutex_apart":       func(n int) float64 { return mutex(n, 0) },
	"app_batcher":       appBatcher,
	"app_build":         appBuild,
	"app_cache":         appCache,
	"app_chat":          appChat,
	"app_crawler":       appCrawler,
	"sleeper":           func(n int) float64 { return sleeper(n, 50) },
	"sleeper_p99":       func(n int) float64 { return sleeper(n, 99) },
	"rwlocks":           rwlocks,
	"hedge":             hedge,
	"fan_out":           fanOut,
	"phases":            phases,
	"parked":            parked,
	"parallel_flat":     func(n int) float64 { return parallel(n, computeFlat) },
	"parallel_tree":     func(n int) float64 { return parallel(n, computeTree) },
	"pingpong":          func(n int) float64 { return pingpong(n, 1, 0) },
	"mpmc":              func(n int) float64 { return mpmc(n, 0) },
	"mutex":             func(n int) float64 { return mutex(n, 0) },
	"loaded_pingpong":   func(n int) float64 { return pingpong(n, 16, 1) },
	"loaded_mpmc":       func(n int) float64 { return mpmc(n, 1) },
	"loaded_mutex":      func(n int) float64 { return mutex(n, 1) },
	"select2":           func(n int) float64 { return selects(n, 2, 0, receiveFrom2) },
	"select8":           func(n int) float64 { return selects(n, 8, 0, receiveFrom8) },
	"select2_buffered":  func(n int) float64 { return selects(n, 2, 128, receiveFrom2) },
	"select8_buffered":  func(n int) float64 { return selects(n, 8, 128, receiveFrom8) },
	"sleep":             sleep,
	"period":            period,
	"handoff":           handoff,
	"foreign":           foreign,
	"stuck_task":        func(n int) float64 { return stuck(n, false) },
	"stuck_timer":       func(n int) float64 { return stuck(n, true) },
	"scope":             scope,
	"timeout":           timeout,
	"shared_mutex":      sharedMutex,
	"condition":         condition,
	"semaphore":         semaphore,
	"promise":           promise,
	"timer":             timer,
	"echo":              func(n int) float64 { return echo(n, 64) },
	"echo_single":       func(n int) float64 { return echo(n, 1) },
	"echo_crowd":        func(n int) float64 { return echo(n, 5000) },
	"bulk":              bulk,
	"churn":             churn,
	"lines":             lines,
	"file_read":         fileRead,
	"file_write":        fileWrite,
	"process":           process,
}

func number(text string) int {
	value, err := strconv.Atoi(text)
	check(err == nil, "not a number: "+text)
	return value
}

func main() {
	if len(os.Args) == 1 {
		for name := range workloads {
			fmt.Println(name)
		}
		return
	}
	workload := workloads[os.Args[1]]
	check(len(os.Args) == 6 && workload != nil,
		"arguments: WORKLOAD PROCESSORS WARM_UP COUNT CONFIGURATION, or none to list workloads")
	runtime.GOMAXPROCS(number(os.Args[2]))
	if os.Args[5] == "no_gc" {
		debug.SetGCPercent(-1)
	}
	if warmUp := number(os.Args[3]); warmUp > 0 {
		workload(warmUp)
	}
	value := workload(number(os.Args[4]))
	fmt.Printf("%f %f\n", value, statusKiB("VmHWM:")/1024)
}
