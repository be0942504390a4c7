package main

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const chatRooms, chatMembers = 20, 25

type room struct {
	joins, leaves chan chan string
	posts         chan string
}

func (r *room) run() {
	members := map[chan string]struct{}{}
	for more := true; more; more = len(members) > 0 {
		select {
		case member := <-r.joins:
			members[member] = struct{}{}
		case member := <-r.leaves:
			delete(members, member)
			close(member)
		case message := <-r.posts:
			for member := range members {
				member <- message
			}
		}
	}
}

type chat struct {
	rooms             []*room
	joining, speaking sync.WaitGroup
	posted, delivered atomic.Int64
}

func (c *chat) serve(client, posts int) {
	room := c.rooms[client%chatRooms]
	outbox := make(chan string, 32)
	var connection sync.WaitGroup
	goIn(&connection, func() {
		sum := 0
		for message := range outbox {
			sum += sumOfBytes(message)
		}
		c.delivered.Add(int64(sum))
	})
	room.joins <- outbox
	c.joining.Done()
	c.joining.Wait()
	sum := 0
	for i := 0; i < posts; i++ {
		message := "user" + strconv.Itoa(client) + ": this is message " + strconv.Itoa(i)
		sum += sumOfBytes(message)
		room.posts <- message
	}
	c.posted.Add(int64(sum))
	c.speaking.Done()
	c.speaking.Wait()
	room.leaves <- outbox
	connection.Wait()
}

func appChat(messages int) float64 {
	const clients = chatRooms * chatMembers
	start := time.Now()
	var c chat
	c.joining.Add(clients)
	c.speaking.Add(clients)
	var all sync.WaitGroup
	for left := chatRooms; left > 0; left-- {
		r := &room{make(chan chan string), make(chan chan string), make(chan string)}
		c.rooms = append(c.rooms, r)
		goIn(&all, r.run)
	}
	for client := 0; client < clients; client++ {
		client := client
		goIn(&all, func() { c.serve(client, messages/clients) })
	}
	all.Wait()
	posted := c.posted.Load()
	check(posted > 0 && c.delivered.Load() == chatMembers*posted, "a message was lost")
	return each(time.Since(start), messages)
}
