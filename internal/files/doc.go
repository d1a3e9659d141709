// Package files is all that the library needs of the operating system's files: reading any path as an fs.FS,
// looking inside the .tar files in which Paddle publishes models, and writing so that a failure loses nothing.
package files
