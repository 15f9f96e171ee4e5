//go:build unix

package redistest

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// A Wire stands between a client and its server, to count scripts and to lose replies.
type Wire struct {
	Scripts  atomic.Int64 // how many were sent
	LoseNext atomic.Bool  // break the connection once the next script has run
}

// Attach is a change for [Server.Client].
func (w *Wire) Attach(options *redis.Options) {
	options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return &wireConn{Conn: conn, wire: w}, nil
	}
}

type wireConn struct {
	net.Conn
	wire   *Wire
	broken atomic.Bool
}

func (c *wireConn) Write(p []byte) (int, error) {
	n := bytes.Count(p, []byte("\r\nevalsha\r\n"))
	c.wire.Scripts.Add(int64(n))
	if n > 0 && c.wire.LoseNext.Swap(false) {
		c.broken.Store(true)
	}
	return c.Conn.Write(p)
}

func (c *wireConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.broken.Load() {
		_ = c.Close()
		return 0, io.EOF
	}
	return n, err
}
