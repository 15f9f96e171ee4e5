package chain

import "strconv"

// An Option says something about one call. It is a plain value, so that a list
// of them stays on the caller's stack.
type Option struct {
	name  string
	value value
}

type valueKind uint8

const (
	none valueKind = iota
	weightKind
	inboundKind
	textKind
	naturalKind
	negativeKind
)

// A value is the value of a hot parameter, unboxed.
type value struct {
	text   string
	number uint64
	kind   valueKind
}

// maxWeight is above every limit, and keeps sums of weights from overflowing.
const maxWeight = 1 << 51

// Weight is the option for a call's weight.
func Weight(n uint64) Option {
	return Option{value: value{kind: weightKind, number: min(n, maxWeight)}}
}

// Inbound is the option for inbound traffic.
func Inbound() Option { return Option{value: value{kind: inboundKind}} }

// Text is the option for a parameter that is a string.
func Text(name, text string) Option { return Option{name, value{kind: textKind, text: text}} }

// Number is the option for a parameter that is an integer, given by its bits and sign.
func Number(name string, bits uint64, negative bool) Option {
	if negative {
		return Option{name, value{kind: negativeKind, number: bits}}
	}
	return Option{name, value{kind: naturalKind, number: bits}}
}

func (o *Option) isParam() bool { return o.value.kind >= textKind }

// digits has room for any integer in decimal.
type digits [20]byte

func (v value) appendNumber(buf *digits) []byte {
	if v.kind == negativeKind {
		return strconv.AppendInt(buf[:0], int64(v.number), 10)
	}
	return strconv.AppendUint(buf[:0], v.number, 10)
}

func (v value) String() string {
	if v.kind == textKind {
		return v.text
	}
	return string(v.appendNumber(new(digits)))
}

func param(opts []Option, name string) (v value, given bool) {
	for i := range opts {
		if o := &opts[i]; o.isParam() && o.name == name {
			return o.value, true
		}
	}
	return value{}, false
}
