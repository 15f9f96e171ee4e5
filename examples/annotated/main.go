// Annotated is a small shop whose functions are guarded by //sentinel:resource
// and the sentinel.yaml at the top of the repository. Run it from there.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"os"

	sentinel "github.com/sentinel/sentinel/runtime"
)

func main() {
	withConsole := flag.Bool("console", false, "keep running, and serve the console on a scratch copy of the rules")
	addr := flag.String("addr", "127.0.0.1:0", "the console's loopback address")
	flag.Parse()
	slog.SetLogLoggerLevel(slog.LevelError) // the table says what the log would

	// Marked functions need no set-up, but a real main should stop on bad rules.
	if err := sentinel.Init(); err != nil {
		os.Exit(1) // the log has the reason
	}
	if !*withConsole {
		tell(context.Background(), os.Stdout, sentinel.Default())
	} else if err := serveConsole(*addr); err != nil {
		log.Fatal(err)
	}
}
