// This program has no set-up code. It prints how many of five calls pass, for
// each line that it reads.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"

	sentinel "github.com/sentinel/sentinel/runtime"
)

func main() {
	fmt.Println("goroutines:", runtime.NumGoroutine())
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		passed := 0
		for range 5 {
			if sentinel.Do(context.Background(), "r", func(context.Context) error { return nil }) == nil {
				passed++
			}
		}
		fmt.Println("passed:", passed, "init:", sentinel.Init())
	}
}
