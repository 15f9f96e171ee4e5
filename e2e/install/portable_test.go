package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheRuntimeTravelsLight(t *testing.T) {
	for _, target := range []string{"linux/amd64", "linux/386", "darwin/arm64", "windows/amd64"} {
		t.Run(target, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(target, "/")
			sh := shell{t, top, []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}}
			linked := strings.Fields(sh.run("go list -deps ./runtime"))
			assert.Contains(t, linked, modulePath+"/runtime/stat")
			for _, path := range linked {
				assert.NotRegexp(t, `^(net/http|go/types|golang.org/x/tools|github.com/dave/dst|github.com/stretchr)`, path)
			}
			if !testing.Short() {
				sh.run("go build -o " + t.TempDir() + " ./runtime/testdata/program")
			}
		})
	}
}
