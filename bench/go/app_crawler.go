package main

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const crawledSite = "https://example.org/page/"

func urlOf(page int) string { return crawledSite + strconv.Itoa(page) }

type crawler struct {
	pages       int
	fetched     atomic.Int64
	connections chan struct{}
	mutex       sync.Mutex
	seen        map[string]bool
	tasks       sync.WaitGroup
}

func (c *crawler) fetch(url string) []string {
	time.Sleep(200 * time.Microsecond)
	compute(2)
	page, _ := strconv.Atoi(url[len(crawledSite):])
	c.fetched.Add(int64(page))
	links := []string{urlOf((page + 1) % c.pages)}
	for random := newRandom(page); len(links) < 6; {
		links = append(links, urlOf(random.below(c.pages)))
	}
	return links
}

func (c *crawler) follow(url string) {
	c.mutex.Lock()
	seen := c.seen[url]
	if !seen {
		c.seen[url] = true
	}
	c.mutex.Unlock()
	if seen {
		return
	}
	goIn(&c.tasks, func() {
		c.connections <- struct{}{}
		links := c.fetch(url)
		<-c.connections
		for _, link := range links {
			c.follow(link)
		}
	})
}

func appCrawler(pages int) float64 {
	start := time.Now()
	c := crawler{pages: pages, connections: make(chan struct{}, 256), seen: map[string]bool{}}
	c.follow(urlOf(0))
	c.tasks.Wait()
	check(int(c.fetched.Load()) == sumBelow(pages), "a page was not fetched once")
	return each(time.Since(start), pages)
}
