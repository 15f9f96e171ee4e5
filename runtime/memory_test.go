package sentinel_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/node"
)

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestTheHeapLevelsOff(t *testing.T) {
	distinct := 1_000_000
	if raceEnabled || testing.Short() {
		distinct = 240_000 // still twice every cap
	}
	for name, c := range map[string]struct {
		rules string
		as    func(r rig, name string) rig
	}{
		"resources":          {"flow: [{resource: hot, limit: 2}]", rig.on},
		"matching resources": {"flow: [{pattern: '.*', limit: 2}]", rig.on},
		"origins":            {"flow: [{resource: r, perOrigin: true, limit: 2}]", rig.from},
		"entrances":          {"flow: [{resource: r, entrance: hot, limit: 2}]", rig.via},
		"values":             {"hotParam: [{resource: r, param: id, limit: 2}]", rig.id},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, c.rules, func(r rig) {
				flood := func(from, to int) float64 {
					for i := from; i < to; i++ {
						if c.as(r, strconv.Itoa(i)).do(nil) != nil {
							r.Fatalf("the first call of %d was refused", i)
						}
					}
					return liveHeap()
				}
				half := flood(0, distinct/2)
				c.as(r, "hot").expect("PPB")
				assert.InEpsilon(r, half, flood(distinct/2, distinct), 0.15)
				c.as(r, "hot").expect("B")
				assert.Positive(r, r.Status().Overflowed+r.Status().ForgottenValues)
			})
		})
	}
}

func TestFiguresPastACapFoldIntoOverflow(t *testing.T) {
	run(t, "system: {limit: 2}\nflow: [{pattern: 'p.*', concurrency: 1}]", func(r rig) {
		for _, name := range []string{"a", "b", "c"} {
			r.from(name).via(name).expect("P")
		}
		r.on("x").expect("P")
		r.on("y").with(sentinel.Inbound()).expect("PP")
		assert.Equal(r, "z", r.on("z").with(sentinel.Inbound()).refusal().Resource)
		held := r.on("p").enter()
		for i := range 100 {
			r.on("p" + strconv.Itoa(i)).expect("P")
		}
		r.on("p").expect("B")
		held.Exit(nil)

		assert.Equal(r, node.Overflow, r.stats().Origins[0].Name)
		assert.EqualValues(r, 2, r.stats().Origins[0].Total.Passed)
		assert.EqualValues(r, 104, r.on(node.Overflow).stats().Total.Passed)
		assert.EqualValues(r, 107, r.Tree().Total.Passed)
		assert.Len(r, r.events(sentinel.EventOverflow), 3)
		synctest.Wait()
		assert.Contains(r, r.log.String(), "too many origins")
	}, sentinel.MaxResources(1), sentinel.MaxOrigins(1), sentinel.MaxEntrances(1))
}

func TestAResourceNamedLikeTheOverflowNodeJoinsIt(t *testing.T) {
	run(t, "flow: [{resource: (overflow), limit: 1}]", func(r rig) {
		r.on(node.Overflow).expect("PB")
		r.on("kept").expect("P")
		r.on("past the cap").expect("PP")
		assert.Len(r, r.Resources(), 2)
		assert.EqualValues(r, 3, r.on(node.Overflow).stats().Total.Passed)
	}, sentinel.MaxResources(2))
}

func TestNothingOfTheCallersIsKeptAlive(t *testing.T) {
	run(t, "hotParam: [{pattern: x+, param: id, limit: 1}]\nflow: [{pattern: x+, perOrigin: true, limit: 9}]", func(r rig) {
		call := func() weak.Pointer[byte] {
			request := strings.Repeat("x", 10<<10)
			part := request[:8]
			r.on(part).from(part).via(part).id(part).expect("PB")
			return weak.Make(unsafe.StringData(request))
		}
		request := call()
		runtime.GC()
		assert.Nil(r, request.Value())
	})
}

func TestResourcesPastTheCapKeepTheirState(t *testing.T) {
	const rules = "flow: [{pattern: 'q.*', limit: 2, per: 1h}%s]\nhotParam: [{pattern: 'c.*', param: id, concurrency: 1}]"
	run(t, fmt.Sprintf(rules, ""), func(r rig) {
		flood := func(prefix string) {
			for i := range 200 {
				r.on(prefix + strconv.Itoa(i)).expect("PP")
			}
		}
		flood("c")
		held := r.on("c").id("a").enter()
		r.on("q").expect("PPB")
		flood("q")
		r.on("c").id("a").expect("B")
		held.Exit(nil)
		r.on("q").expect("B")
		r.reload(fmt.Sprintf(rules, ", {resource: q, concurrency: 9}"))
		r.on("q").expect("B")
	}, sentinel.MaxResources(8))
}
