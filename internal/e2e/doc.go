// Package e2e tests the built tabstep binary as its users meet it: with a real
// browser, database, terminal and signals. It holds only tests.
package e2e
