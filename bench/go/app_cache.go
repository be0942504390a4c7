package main

import (
	"hash/maphash"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

type cacheEntry struct {
	loaded sync.WaitGroup
	value  int
}

type cache struct {
	seed   maphash.Seed
	shards [16]struct {
		sync.Mutex
		entries map[string]*cacheEntry
		byAge   []string
	}
	loads atomic.Int64
}

func newCache() *cache {
	c := &cache{seed: maphash.MakeSeed()}
	for i := range c.shards {
		c.shards[i].entries = map[string]*cacheEntry{}
	}
	return c
}

func (c *cache) load(key string) int {
	c.loads.Add(1)
	time.Sleep(200 * time.Microsecond)
	return sumOfBytes(key)
}

func (c *cache) get(key string) int {
	const entriesInShard = 256
	shard := &c.shards[maphash.String(c.seed, key)%uint64(len(c.shards))]
	shard.Lock()
	if entry, found := shard.entries[key]; found {
		shard.Unlock()
		entry.loaded.Wait()
		return entry.value
	}
	entry := new(cacheEntry)
	entry.loaded.Add(1)
	shard.entries[key] = entry
	shard.byAge = append(shard.byAge, key)
	if len(shard.byAge) > entriesInShard {
		delete(shard.entries, shard.byAge[0])
		shard.byAge = shard.byAge[1:]
	}
	shard.Unlock()
	entry.value = c.load(key)
	entry.loaded.Done()
	return entry.value
}

func appCache(requests int) float64 {
	const clients = 500
	start := time.Now()
	c := newCache()
	var all sync.WaitGroup
	for client := 0; client < clients; client++ {
		client := client
		goIn(&all, func() {
			random := newRandom(client)
			for left := requests / clients; left > 0; left-- {
				users := 1000
				if random.below(10) == 0 {
					users = 100_000
				}
				key := "user:" + strconv.Itoa(random.below(users))
				check(c.get(key) == sumOfBytes(key), "wrong value")
				computeNanoseconds(300)
			}
		})
	}
	all.Wait()
	check(int(c.loads.Load()) < requests/4, "loads were not shared")
	return each(time.Since(start), requests)
}
