package passing_test

import (
	_ "embed"
	"flag"
	"fmt"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "as another package has")

//go:embed word.txt
var word string

func TestMain(m *testing.M) {
	fmt.Println("own main", *update)
	m.Run()
}

func TestFolder(t *testing.T) {
	if text, err := os.ReadFile("word.txt"); string(text) != word {
		t.Fatal(err)
	}
}

func FuzzSeed(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(*testing.T, int) {})
}
