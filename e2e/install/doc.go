// Package install holds the tests that add Sentinel to a new module, with the
// README's own commands.
package install
