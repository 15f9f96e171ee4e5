package workspace

import (
	"go/build"
	"go/build/constraint"
	"io"
	"slices"
	"strings"
)

// A Build is one choice of system and tags. Builds can be compared.
type Build struct {
	GOOS, GOARCH string
	Cgo          bool
	Tags         string // as for -tags
	implied      string // the tags that the toolchain sets, such as go1.26
}

// platforms has each system and each architecture at least once, the commonest first.
var platforms = strings.Fields(`linux/amd64 linux/arm64 windows/amd64 windows/arm64 windows/386 darwin/arm64 darwin/amd64
	linux/386 linux/arm linux/loong64 linux/mips linux/mipsle linux/mips64 linux/mips64le linux/ppc64 linux/ppc64le
	linux/riscv64 linux/s390x freebsd/amd64 freebsd/arm64 freebsd/386 freebsd/arm openbsd/amd64 openbsd/arm64
	openbsd/386 openbsd/arm openbsd/ppc64 openbsd/riscv64 netbsd/amd64 netbsd/arm64 netbsd/386 netbsd/arm
	dragonfly/amd64 solaris/amd64 illumos/amd64 aix/ppc64 android/arm64 android/amd64 android/386 android/arm
	ios/arm64 ios/amd64 js/wasm wasip1/wasm plan9/amd64 plan9/386 plan9/arm zos/s390x`)

// maxFreeTags bounds the search for a build, which tries every subset of a constraint's tags.
const maxFreeTags = 10

// Includes reports whether the build compiles a file of that name and constraint, which may be nil.
func (b Build) Includes(name string, expr constraint.Expr) bool {
	header := "package p\n"
	if expr != nil {
		header = "//go:build " + expr.String() + "\n\n" + header
	}
	ctx := build.Context{
		GOOS: b.GOOS, GOARCH: b.GOARCH, CgoEnabled: b.Cgo,
		BuildTags: strings.Split(b.Tags+","+b.implied, ","),
		OpenFile:  func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(header)), nil },
	}
	ok, err := ctx.MatchFile("", name)
	return ok && err == nil
}

// Nearest returns a build that compiles the file and differs little from b.
func (b Build) Nearest(name string, expr constraint.Expr) (Build, bool) {
	if b.Includes(name, expr) {
		return b, true
	}
	free := freeTags(expr)
	free = free[:min(len(free), maxFreeTags)]
	for _, platform := range append([]string{b.GOOS + "/" + b.GOARCH}, platforms...) {
		for subset := range 1 << len(free) {
			try := b
			try.GOOS, try.GOARCH, _ = strings.Cut(platform, "/")
			for i, tag := range free {
				if subset&(1<<i) != 0 {
					try.flip(tag)
				}
			}
			if try.Includes(name, expr) {
				return try, true
			}
		}
	}
	return b, false
}

func (b *Build) flip(tag string) {
	list := &b.Tags
	switch {
	case tag == "cgo":
		b.Cgo = !b.Cgo
		return
	case tag == "gc" || tag == "gccgo" || strings.HasPrefix(tag, "go1.") || strings.HasPrefix(tag, "goexperiment.") ||
		slices.Contains(strings.Split(b.implied, ","), tag):
		list = &b.implied
	}
	tags := strings.FieldsFunc(*list, func(r rune) bool { return r == ',' })
	if i := slices.Index(tags, tag); i >= 0 {
		tags = slices.Delete(tags, i, i+1)
	} else {
		tags = append(tags, tag)
	}
	slices.Sort(tags)
	*list = strings.Join(tags, ",")
}

// freeTags returns the tags in expr that the platform does not decide. By convention nobody sets "ignore".
func freeTags(expr constraint.Expr) []string {
	var tags []string
	if expr != nil {
		expr.Eval(func(tag string) bool { // Eval visits every tag
			fixed := tag == "unix" || tag == "ignore" || slices.ContainsFunc(platforms, func(p string) bool {
				return strings.HasPrefix(p, tag+"/") || strings.HasSuffix(p, "/"+tag)
			})
			if !fixed && !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
			return false
		})
	}
	return tags
}
