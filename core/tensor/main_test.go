package tensor_test

import (
	"testing"

	"github.com/pir/pir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }
