// examples/pipeline.cpp, in Go.
package main

import "fmt"

func main() {
	squares := make(chan int, 16)
	go func() {
		for i := 1; i <= 4; i++ {
			squares <- i * i
		}
		close(squares)
	}()
	for square := range squares {
		fmt.Println(square)
	}
}
