package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/ops.md and the golden files")

func requireGolden(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	require.Equal(t, strings.ReplaceAll(contentsOf(t, path), "\r\n", "\n"), text, "if the change is meant, run this test with -update")
}

// Scripts rely on the flags and on the JSON, so the golden files may gain lines but never lose one.

func TestFlagsStay(t *testing.T) {
	var list strings.Builder
	for _, command := range kong.Must(&commands{}).Model.Children {
		for _, f := range command.Flags {
			fmt.Fprintf(&list, "%s --%s\n", command.Name, f.Name)
		}
	}
	requireGolden(t, "testdata/flags.golden", strings.Join(slices.Sorted(strings.Lines(list.String())), ""))
}

func TestJSONStays(t *testing.T) {
	reports := map[string]any{
		"run": []outputReport{}, "run IMAGE": []imageReport{}, "ocr": []lineReport{}, "ocr jsonl": pageReport{}, "parse": []parsedPageReport{}, "info": infoReport{},
		"bench": benchReport{}, "check": []caseReport{}, "ops": []opReport{},
	}
	var list strings.Builder
	for _, command := range slices.Sorted(maps.Keys(reports)) {
		listKeys(&list, command+" ", reflect.TypeOf(reports[command]))
	}
	requireGolden(t, "testdata/json.golden", list.String())
}

// listKeys writes the path and the kind of each value in a type's JSON.
func listKeys(list *strings.Builder, path string, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		listKeys(list, path, t.Elem())
	case reflect.Slice, reflect.Array:
		listKeys(list, path+"[]", t.Elem())
	case reflect.Map:
		listKeys(list, path+".*", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous:
				listKeys(list, path, field.Type)
			case field.IsExported() && key != "-":
				listKeys(list, path+"."+key, field.Type)
			}
		}
	default:
		fmt.Fprintln(list, path, t.Kind())
	}
}
