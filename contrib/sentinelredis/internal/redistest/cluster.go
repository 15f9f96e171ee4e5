//go:build unix

package redistest

import (
	"context"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// StartCluster returns a client of a Redis Cluster with two masters on loopback, and the masters.
func StartCluster(t testing.TB) (*redis.ClusterClient, []*Server) {
	t.Helper()
	const host, slots = "127.0.0.1", 8192
	ctx := context.Background()
	var servers []*Server
	var port, bus string
	for i := range 2 {
		previousPort, previousBus := port, bus
		port, bus = freePorts(t, host)
		// A server that cannot have its ports exits, so one that answers on its socket owns them.
		s := Start(t, "--bind", host, "--port", port, "--cluster-enabled", "yes", "--cluster-port", bus)
		require.NoError(t, s.Client().ClusterAddSlotsRange(ctx, i*slots, (i+1)*slots-1).Err())
		if i > 0 {
			require.NoError(t, s.Client().Do(ctx, "cluster", "meet", host, previousPort, previousBus).Err())
		}
		servers = append(servers, s)
	}
	for _, s := range servers {
		node := s.Client()
		Eventually(t, "the cluster forms", func() bool {
			return strings.Contains(node.ClusterInfo(ctx).Val(), "cluster_state:ok")
		})
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{net.JoinHostPort(host, port)}})
	t.Cleanup(func() { _ = client.Close() })
	return client, servers
}

func freePorts(t testing.TB, host string) (first, second string) {
	var ports [2]string
	for i := range ports {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
		require.NoError(t, err)
		defer listener.Close()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports[0], ports[1]
}
