package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	messageSize = 64
	chunkSize   = 64 << 10
	pageSize    = 4096
)

func must[T any](value T, err error) T {
	if err != nil {
		check(false, err.Error())
	}
	return value
}

// Keep-alives are off, as they are in Sinew: setting them costs Go four calls a connection.
func listen() net.Listener {
	config := net.ListenConfig{KeepAlive: -1}
	return must(config.Listen(context.Background(), "tcp", "127.0.0.1:0"))
}

func dial(address string) net.Conn {
	dialer := net.Dialer{KeepAlive: -1}
	return must(dialer.Dial("tcp", address))
}

func echoBack(conn net.Conn) {
	defer conn.Close()
	buffer := make([]byte, 4096)
	for {
		count, err := conn.Read(buffer)
		if err != nil {
			return
		}
		must(conn.Write(buffer[:count]))
	}
}

type client struct {
	sent [messageSize]byte
	got  [2 * messageSize]byte
}

func (c *client) roundTrip(conn net.Conn, number int) {
	binary.LittleEndian.PutUint64(c.sent[:], uint64(number))
	must(conn.Write(c.sent[:]))
	must(io.ReadAtLeast(conn, c.got[:], messageSize))
	check(bytes.Equal(c.sent[:], c.got[:messageSize]), "an echo was wrong")
}

func connections(count int) []net.Conn {
	listener := listen()
	defer listener.Close()
	var ends []net.Conn
	for i := 0; i < count; i++ {
		ends = append(ends, dial(listener.Addr().String()), must(listener.Accept()))
	}
	return ends
}

func echo(count, connectionCount int) float64 {
	ends := connections(connectionCount)
	trips := count / connectionCount
	elapsed := race(len(ends), func(task int) {
		if task%2 == 1 {
			echoBack(ends[task])
			return
		}
		var c client
		for i := 0; i < trips; i++ {
			c.roundTrip(ends[task], i)
		}
		ends[task].Close()
	})
	return each(elapsed, trips*connectionCount)
}

func readToEnd(source io.Reader, buffer []byte) (total int) {
	for {
		count, err := source.Read(buffer)
		if err != nil {
			return total
		}
		total += count
	}
}

func bulk(count int) float64 {
	ends := connections(1)
	elapsed := race(2, func(task int) {
		defer ends[task].Close()
		chunk := bytes.Repeat([]byte("x"), chunkSize)
		if task == 1 {
			check(readToEnd(ends[1], chunk) == count*chunkSize, "bytes were lost")
			return
		}
		for i := 0; i < count; i++ {
			must(ends[0].Write(chunk))
		}
	})
	return each(elapsed, count)
}

func churn(count int) float64 {
	const clients = 16
	listener := listen()
	defer listener.Close()
	address := listener.Addr().String()
	share := count / clients
	elapsed := race(clients+1, func(task int) {
		if task < clients {
			var c client
			for i := 0; i < share; i++ {
				conn := dial(address)
				c.roundTrip(conn, i)
				conn.Close()
			}
			return
		}
		var servers sync.WaitGroup
		servers.Add(share * clients)
		for i := 0; i < share*clients; i++ {
			go func(conn net.Conn) {
				echoBack(conn)
				servers.Done()
			}(must(listener.Accept()))
		}
		servers.Wait()
	})
	return each(elapsed, share*clients)
}

func lines(count int) float64 {
	const perWrite, length = 1000, 39
	text := bytes.Repeat(append(bytes.Repeat([]byte("x"), length), '\n'), perWrite)
	reader, writer, err := os.Pipe()
	check(err == nil, "no pipe")
	elapsed := race(2, func(task int) {
		if task == 0 {
			for i := 0; i < count; i += perWrite {
				must(writer.Write(text))
			}
			writer.Close()
			return
		}
		scanner := bufio.NewScanner(reader)
		scanner.Buffer(make([]byte, chunkSize), chunkSize)
		seen := 0
		for scanner.Scan() {
			if len(scanner.Bytes()) == length {
				seen++
			}
		}
		check(seen == count, "lines were lost")
	})
	return each(elapsed, count)
}

func file(count int) (writing, reading time.Duration) {
	writer := must(os.CreateTemp("/tmp", "sinew-bench-"))
	defer writer.Close()
	reader := must(os.Open(writer.Name()))
	defer reader.Close()
	os.Remove(writer.Name())
	page := make([]byte, pageSize)

	start := time.Now()
	for i := 0; i < count; i++ {
		must(writer.Write(page))
	}
	writing = time.Since(start)
	start = time.Now()
	check(readToEnd(reader, page) == count*pageSize, "bytes were lost")
	return writing, time.Since(start)
}

func fileRead(count int) float64 {
	_, reading := file(count)
	return each(reading, count)
}

func fileWrite(count int) float64 {
	writing, _ := file(count)
	return each(writing, count)
}

func process(count int) float64 {
	start := time.Now()
	for i := 0; i < count; i++ {
		check(string(must(exec.Command("echo", "hello").Output())) == "hello\n", "wrong output")
	}
	return microsecondsSince(start) / float64(count)
}
