package sentinel_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// A process runs testdata/program.
type process struct {
	ask func() string
	log logBuffer
}

func start(t *testing.T, program, dir string, env ...string) *process {
	p, cmd := new(process), exec.Command(program)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append([]string{"HOME=" + dir, "TMPDIR=" + dir}, env...), &p.log
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		in.Close()
		assert.NoError(t, cmd.Wait())
	})
	lines := bufio.NewScanner(out)
	lines.Scan()
	require.Equal(t, "goroutines: 1", lines.Text(), "importing starts nothing")
	p.ask = func() string {
		fmt.Fprintln(in)
		lines.Scan()
		return lines.Text()
	}
	return p
}

func TestTheDefaultEngineFindsItsFile(t *testing.T) {
	home := t.TempDir()
	program := filepath.Join(home, "program.exe")
	out, err := exec.Command("go", "build", "-o", program, "./testdata/program").CombinedOutput()
	require.NoError(t, err, "%s", out)
	limit := func(t *testing.T, dir string, n int) string {
		path := filepath.Join(dir, "sentinel.yaml")
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "flow: [{resource: r, limit: %d, per: 1h}]", n), 0o644))
		t.Cleanup(func() { os.Remove(path) })
		return path
	}

	t.Run("in order", func(t *testing.T) {
		dir := t.TempDir()
		limit(t, home, 1)
		assert.Equal(t, "passed: 1 init: <nil>", start(t, program, dir).ask())
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, "nothing is written unasked")
		limit(t, dir, 2)
		assert.Equal(t, "passed: 2 init: <nil>", start(t, program, dir).ask())
		assert.Equal(t, "passed: 3 init: <nil>", start(t, program, dir, "SENTINEL_CONFIG="+limit(t, t.TempDir(), 3)).ask())
	})
	for _, where := range []string{"working directory", "executable"} {
		t.Run("late, by the "+where, func(t *testing.T) {
			dir := t.TempDir()
			p := start(t, program, dir)
			assert.Regexp(t, "^passed: 5 init: .*sentinel.yaml.*SENTINEL_CONFIG", p.ask())
			require.Eventually(t, func() bool { return strings.Contains(p.log.String(), "every call passes") }, time.Minute, 5*ms)
			if where == "executable" {
				dir = home
			}
			limit(t, dir, 0)
			require.Eventually(t, func() bool { return p.ask() == "passed: 0 init: <nil>" }, time.Minute, 20*ms)
			assert.Equal(t, 1, strings.Count(p.log.String(), "ERROR"), p.log.String())
		})
	}
}

// ours counts the goroutines that are in the product's code.
func ours() (n int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "/sentinel/runtime") && !strings.Contains(stack, "_test.go") {
			n++
		}
	}
	return n
}

func TestATestBinaryReadsNoFileUnlessAsked(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	require.NoError(t, os.WriteFile("sentinel.yaml", []byte(shut), 0o644))
	previous := sentinel.SetDefault(nil)
	defer sentinel.SetDefault(previous)
	r := rig{T: t, ctx: t.Context(), resource: "r"}

	t.Setenv("SENTINEL_CONFIG", "")
	r.expect("PF")
	assert.NoError(t, sentinel.Init())
	assert.Zero(t, ours())

	sentinel.SetDefault(nil)
	t.Setenv("SENTINEL_CONFIG", filepath.Join(dir, "sentinel.yaml"))
	r.expect("B")
	sentinel.Default().Close()
}

func TestGoroutinesRunOnlyWhileNeeded(t *testing.T) {
	r := newRig(t, "flow: [{resource: r, limit: 5}]\nsystem: {avgRT: 1s}")
	r.expect("PPP")
	assert.Zero(t, ours())
	assert.False(t, r.System().HasLoad)

	r.reload("system: {cpu: 1, load: 1e6}")
	require.Eventually(t, func() bool { return r.System().HasCPU }, time.Minute, 10*ms)
	r.reload("{}")
	assert.False(t, r.System().HasCPU)
	r.reload("system: {cpu: 1}")
	r.Close()
	r.reload("system: {cpu: 0.5}")
	assert.Eventually(t, func() bool { return ours() == 0 }, time.Minute, ms)
}
