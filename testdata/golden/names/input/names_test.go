package names

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func value[T any](v T, _ error) T { return v }

func TestPassed(t *testing.T) {
	assert.Equal(t, "1 2 3 true", value(F(&url.URL{}, 1, 2, 3, true)).Path)
	_, sum := Hide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
	assert.Equal(t, 45, sum)
	assert.Equal(t, []string{"Get", "get", "Get2"}, []string{value(Get()), value(get()), value(Get2())})
	assert.Equal(t, 111, value(Put(1)))
	assert.Equal(t, 3, value(查询(context+sentinel)))
}

func TestRefused(t *testing.T) {
	sentineltest.Default(t, `flow: [{resource: all, limit: 0}, {resource: 用户.查询, limit: 0}, {resource: 'say "*/" %d \', limit: 0}]`)
	assert.Equal(t, 5, value(Svc{}.Do(2, "abc")))
	assert.EqualError(t, G(2, "abc"), "2 abc")
	_, difference := Hide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
	assert.Equal(t, -9, difference)
	assert.Zero(t, value(查询(1)))
	assert.Error(t, état())
}
