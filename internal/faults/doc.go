// Package faults tests the real program, as child processes, while its processes, its store and GitHub fail. It holds
// only tests, which need Linux. `make faults` is the long run; docs/operations.md describes the method.
package faults
