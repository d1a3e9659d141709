// Package parity holds the tests that compare the Vulkan device with the CPU, step by step.
package parity
