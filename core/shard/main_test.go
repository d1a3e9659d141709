package shard_test

import (
	"testing"

	"github.com/pir/pir/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }
