package imports

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/app/imports/errors"
	"example.com/app/imports/sentinel"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestCharge(t *testing.T) {
	invoice, err := Charge(t.Context(), 0, nil, sentinel.Watch{})
	assert.True(t, invoice.Limited)
	assert.Equal(t, errors.Declined, err)
	invoice, _ = Charge(sentineltest.Refuse(t, "all"), 0, nil, sentinel.Watch{})
	assert.True(t, invoice.Busy)
}
