// Package nettest holds no code. Its tests watch the network gate, the
// emergency stop and rewind from where they matter: at the servers that a real
// session and a real Chromium talk to.
package nettest
