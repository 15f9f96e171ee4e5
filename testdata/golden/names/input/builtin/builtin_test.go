package builtin

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheTypeIsIgnored(t *testing.T) {
	assert.ErrorIs(t, Open(), fs.ErrNotExist)
}
