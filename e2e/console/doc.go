// Package console tests the console's page in a real browser: Chromium, found
// on PATH. Without it the tests are skipped, unless CI is "true".
package console
