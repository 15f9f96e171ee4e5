//go:build unix

package sentinelredis_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/contrib/sentinelredis"
	"github.com/sentinel/sentinel/contrib/sentinelredis/internal/redistest"
	sentinel "github.com/sentinel/sentinel/runtime"
)

// With localLimit 0, every "shared" call that passes was granted by Redis. The
// limit on "fallback" is out of reach, so a refusal there is one by localLimit.
const (
	fleetLimit = 400
	fleetPer   = 500 * time.Millisecond
	fleetRules = `
flow:
  - {resource: shared, limit: 400, per: 500ms, cluster: true, localLimit: 0}
  - {resource: fallback, limit: 1000000, cluster: true, localLimit: 1}
`
	socketVariable = "SENTINEL_TEST_FLEET_SOCKET"
)

func TestFleetOfProcessesOutlivesRedis(t *testing.T) {
	if socket := os.Getenv(socketVariable); socket != "" {
		beInstance(t, socket)
		return
	}
	server := redistest.New(t)
	var f fleet
	var instances []*exec.Cmd
	for range 3 {
		instances = append(instances, f.start(t, server))
	}
	f.awaitLocal(t, 3) // absent at start

	server.Start()
	f.awaitShared(t, 3)

	server.Hang()
	f.awaitLocal(t, 3)
	server.Resume()
	f.awaitShared(t, 3)

	server.Kill()
	f.awaitLocal(t, 3)
	time.Sleep(fleetPer) // Redis forgets what was spent, so let that span pass
	server.Start()
	f.awaitShared(t, 3)

	require.NoError(t, instances[0].Process.Kill()) // with its lease in hand
	f.start(t, server)
	f.awaitShared(t, 3)

	f.mu.Lock()
	defer f.mu.Unlock()
	require.Empty(t, f.stray, "the instances printed something else")
	fullest := redistest.Fullest(f.admissions, fleetPer)
	t.Logf("%d calls admitted, at most %d in one span", len(f.admissions), fullest)
	require.LessOrEqual(t, fullest, int64(fleetLimit))
}

// beInstance makes calls and prints what it sees, until standard input closes.
func beInstance(t *testing.T, socket string) {
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket})
	defer client.Close()
	engine, ctx := newEngine(t, fleetRules, sentinelredis.Cluster(client, "shop"))
	ctx, stop := context.WithCancel(ctx)
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
				for range 3 {
					began := time.Now()
					if sentinel.Do(ctx, "shared", nothing) == nil {
						fmt.Println("passed", began.UnixNano(), time.Now().UnixNano())
					}
				}
			}
		})
	}
	callers.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			passed, away := passes(ctx, "fallback", 3), engine.Status().StoreError != nil
			if away && passed == 1 {
				fmt.Println("local 0 0")
			} else if !away && passed == 3 {
				fmt.Println("sharing 0 0")
			}
		}
	})
	_, _ = io.Copy(io.Discard, os.Stdin)
	stop()
	callers.Wait()
}

// A fleet is what the instances have printed.
type fleet struct {
	mu         sync.Mutex
	admissions []redistest.Admission
	states     map[*exec.Cmd]string
	stray      []string
}

func (f *fleet) start(t *testing.T, server *redistest.Server) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), socketVariable+"="+server.Socket, "GORACE=halt_on_error=1 atexit_sleep_ms=0 log_path=stdout")
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			f.record(cmd, lines.Text())
		}
	})
	t.Cleanup(func() {
		_ = stdin.Close()
		reading.Wait()
		_ = cmd.Wait()
	})
	return cmd
}

func (f *fleet) record(instance *exec.Cmd, line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var word string
	a := redistest.Admission{Weight: 1}
	switch _, err := fmt.Sscan(line, &word, &a.Began, &a.Ended); {
	case err != nil:
		f.stray = append(f.stray, line)
	case word == "passed":
		f.admissions = append(f.admissions, a)
	case f.states != nil:
		f.states[instance] = word
	}
}

// await waits for news that n instances are in the state, and that calls have passed.
func (f *fleet) await(t *testing.T, state string, n, calls int) {
	t.Helper()
	f.mu.Lock()
	f.states, calls = map[*exec.Cmd]string{}, calls+len(f.admissions)
	f.mu.Unlock()
	redistest.Eventually(t, "all instances are "+state, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		in := slices.DeleteFunc(slices.Collect(maps.Values(f.states)), func(s string) bool { return s != state })
		return len(in) >= n && len(f.admissions) >= calls
	})
}

func (f *fleet) awaitLocal(t *testing.T, n int)  { t.Helper(); f.await(t, "local", n, 0) }
func (f *fleet) awaitShared(t *testing.T, n int) { t.Helper(); f.await(t, "sharing", n, 3*fleetLimit) }
