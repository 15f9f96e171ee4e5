package nearest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sentinel/sentinel/internal/nearest"
)

func TestName(t *testing.T) {
	long := strings.Repeat("ab", 100_000)
	names := []string{"id", "limit", "per", "blockHandler", "maxWait", "user.gets", "user.get", "x", "größe", long}
	for got, want := range map[string]string{
		"limit":         "limit",
		"LIMIT":         "limit",
		"limti":         "limit",
		"limt":          "limit",
		"limits":        "limit",
		"pre":           "per",
		"ID":            "id",
		"max_wait":      "maxWait",
		"block-handlre": "blockHandler",
		"blokHandlr":    "blockHandler",
		"user.gte":      "user.get",
		"User.Get":      "user.get",
		"user.gest":     "user.gets",
		"grüße":         "größe",
		long + "c":      long,
		"y":             "",
		"":              "",
		"qps":           "",
		"order.get":     "",
		"handler":       "",
	} {
		name, ok := nearest.Name(got, names)
		assert.Equal(t, want, name, "%.20s", got)
		assert.Equal(t, want != "", ok, "%.20s", got)
	}
}

func TestExactNameBeatsAnotherCase(t *testing.T) {
	name, _ := nearest.Name("get", []string{"Get", "get"})
	assert.Equal(t, "get", name)
}
