package nettest

import (
	"net"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"
)

// listener can tell when its server has taken in all that was sent to it.
type listener struct {
	net.Listener

	mu       sync.Mutex
	accepted map[string]bool // by the client's address
	readers  map[*conn]bool  // the connections that are in Read; true once bytes have arrived
	reads    int
}

func listen(inner net.Listener) *listener {
	return &listener{Listener: inner, accepted: map[string]bool{}, readers: map[*conn]bool{}}
}

func (l *listener) locked(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	raw, err := accepted.(syscall.Conn).SyscallConn()
	l.locked(func() { l.accepted[accepted.RemoteAddr().String()] = true })
	return &conn{Conn: accepted, raw: raw, listener: l}, err
}

type conn struct {
	net.Conn
	raw      syscall.RawConn
	listener *listener
}

func (c *conn) Read(into []byte) (int, error) {
	l := c.listener
	l.locked(func() { l.readers[c] = false })
	defer l.locked(func() { delete(l.readers, c); l.reads++ })
	_ = c.raw.Read(readable) // Read meets the same error
	l.locked(func() { l.readers[c] = true })
	return c.Conn.Read(into)
}

func readable(socket uintptr) bool {
	_, _, err := syscall.Recvfrom(int(socket), make([]byte, 1), syscall.MSG_PEEK)
	return err != syscall.EAGAIN
}

// drain returns once every byte that was written to the server before the call
// has been read and acted on, or lies on a connection that nobody reads.
func (l *listener) drain() error {
	// Connections are accepted in order, so all earlier ones are known once this one is.
	last, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return err
	}
	for !l.isIdle(last.LocalAddr()) {
		time.Sleep(time.Millisecond)
	}
	return last.Close()
}

func (l *listener) isIdle(last net.Addr) bool {
	l.mu.Lock()
	reads, busy := l.reads, !l.accepted[last.String()]
	for c, arrived := range l.readers {
		_ = c.raw.Control(func(socket uintptr) { busy = busy || arrived || readable(socket) }) // a closed one is idle
	}
	l.mu.Unlock()
	// A handler that has yet to note its request is a goroutine that can run.
	busy = busy || othersCanRun()
	l.locked(func() { busy = busy || l.reads != reads })
	return !busy
}

func othersCanRun() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() > 1
}
