package inner

import (
	"flag"
	"testing"
)

var update = flag.Bool("update", false, "as another package has")

func TestInside(t *testing.T) { t.Log("inside", hidden, *update) }
