// Package guardpage gives tests memory that cannot be overrun unnoticed, even by assembly.
package guardpage
