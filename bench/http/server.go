// The twin of server.cpp, on net/http. It is apart from ../go, whose memory net/http would add to.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"time"
)

func hello(answer http.ResponseWriter, _ *http.Request) {
	answer.Header().Set("Content-Type", "text/plain")
	answer.Header()["Date"] = nil // Beast sends none
	io.WriteString(answer, "hello\n")
}

func main() {
	processors, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	runtime.GOMAXPROCS(processors)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{
		Handler:      http.HandlerFunc(hello),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 10 * time.Second,
		IdleTimeout:  time.Minute,
	}
	fmt.Println(listener.Addr())
	if len(os.Args) > 2 {
		log.Fatal(server.ServeTLS(listener, os.Args[2], os.Args[2]))
	}
	log.Fatal(server.Serve(listener))
}
