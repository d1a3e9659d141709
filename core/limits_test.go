//go:build linux && !race

package core_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// underCap runs a test in a child with little memory.
func underCap(t *testing.T, test func()) {
	if capped(t) {
		test()
		return
	}
	output, err := child(t).CombinedOutput()
	require.NoError(t, err, "%.2000s", output)
}

// huge is a number of float32 that is below every fixed limit, and past the cap.
const huge = 1 << 29

// doubling returns ops that double %v0 so many times, into %y.
func doubling(times int) string {
	var text strings.Builder
	for i := range times {
		fmt.Fprintf(&text, "%%pair%d = \"builtin.combine\"(%%v%[1]d, %%v%[1]d)\n%%v%d = \"concat\"(%%pair%[1]d)\n", i, i+1)
	}
	return fmt.Sprintf("%s%%y = \"exp\"(%%v%d)", &text, times)
}

func TestGreedyProgramsAreRefused(t *testing.T) {
	underCap(t, func() {
		for name, text := range map[string]string{
			"full":     `%y = "full"() {shape:[HUGE],value:1}`,
			"expand":   `%y = "expand"(%x) {shape:[HUGE]}`,
			"tile":     `%y = "tile"(%x) {repeat_times:[HUGE]}`,
			"arange":   `%n = "full"() {shape:[1],value:HUGE}` + "\n" + `%y = "arange"(%x, %n, %x)`,
			"random":   `%y = "randperm"() {n:HUGE}`,
			"arena":    `%all = "expand"(%x) {shape:[HUGE]}` + "\n" + `%y = "sum"(%all)`,
			"scratch":  `%all = "expand"(%x) {shape:[30000000]}` + "\n" + `%y = "median"(%all)`,
			"by data":  `%n = "scale"(%x) {scale:HUGE}` + "\n" + `%y = "arange"(%x, %n, %x)`,
			"folding":  `%v0 = "full"() {shape:[1],value:1}` + "\n" + doubling(29),
			"doubling": `%v0 = "exp"(%x)` + "\n" + doubling(29),
			"loop": `%go = "equal"(%x, %x)
				%y = "while"(%go, %x) {
				^%v: tensor<-1xf32>
					%next = "tile"(%v) {repeat_times:[4]}
					"cf.yield"(%go, %next)
				}`,
		} {
			model := parse(t, `%x = "data"() {name:"x",shape:[1],dtype:float32}`+"\n"+
				strings.ReplaceAll(text, "HUGE", fmt.Sprint(huge))+"\n"+`%out = "fetch"(%y) {name:"y",col:0}`)
			_, err := open(t, model, core.Options{}).Run(t.Context(), feeds{"x": tensor.Vector[float32](1)})
			assert.ErrorIs(t, err, core.ErrOutOfMemory, name)
		}
		assert.Equal(t, []float32{21}, first(t, open(t, affine(t), core.Options{}), feeds{"x": matrix(2, 1, 2)}), "the process lives on")
	})
}

func TestAShortProgramWithManyValuesIsRefused(t *testing.T) {
	underCap(t, func() {
		text := `%x = "data"() {name:"x",shape:[65536],dtype:float32}
			%parts = "split_with_num"(%x) {num:65536}` + strings.Repeat("\n"+`"builtin.split"(%parts)`, 1000)
		_, err := ir.Parse(text, core.Registry())
		assert.ErrorIs(t, err, core.ErrOutOfMemory)
	})
}

// TestGarbageDoesNotHideThatTheHeapIsFull leaves much free memory, in small pieces with garbage between them.
func TestGarbageDoesNotHideThatTheHeapIsFull(t *testing.T) {
	underCap(t, func() {
		const piece = 4 << 20
		debug.SetGCPercent(-1)
		fill := func(size int) (tensors []*tensor.Tensor) {
			for {
				zeros, err := tensor.Zeros(tensor.Uint8, size)
				if err != nil {
					return tensors
				}
				tensors = append(tensors, zeros)
			}
		}
		pieces := fill(piece)
		for i := range pieces {
			if i%4 != 0 {
				pieces[i] = nil
			}
		}
		runtime.GC()
		runtime.KeepAlive(pieces)
		assert.NotEmpty(t, fill(6*piece))
	})
}

// grow extends a file with zeros that take no room on the disk.
func grow(t *testing.T, path string, start []byte, more int) string {
	require.NoError(t, os.WriteFile(path, start, 0o644))
	require.NoError(t, os.Truncate(path, int64(len(start)+more)))
	return path
}

func TestLargeFilesAreRefused(t *testing.T) {
	underCap(t, func() {
		dir := t.TempDir()
		for _, name := range []string{"a.json", "b.pdmodel", "c.pir"} {
			_, err := core.Load(grow(t, filepath.Join(dir, name), nil, huge))
			assert.ErrorContains(t, err, "past the limit of 256 MiB")
		}

		graph := fmt.Appendf(nil, `%%w = "builtin.parameter"() {parameter_name:"w"} : () -> tensor<%dxf32>`, huge)
		header := []byte(strings.Repeat("\x00", 16) + "\x08\x00\x00\x00" + "\x08\x05\x10\x80\x80\x80\x80\x02") // float32[1 << 29]
		grow(t, filepath.Join(dir, "w.pdiparams"), header, 4*huge)
		_, err := core.Load(grow(t, filepath.Join(dir, "w.pir"), graph, 0))
		assert.ErrorIs(t, err, core.ErrOutOfMemory)

		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "m/w.pir", Size: int64(len(graph))}))
		_, err = archive.Write(graph)
		require.NoError(t, err)
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "m/w.pdiparams", Size: int64(len(header) + 4*huge)}))
		_, err = core.Load(grow(t, filepath.Join(dir, "m.tar"), append(packed.Bytes(), header...), 4*huge+2048-len(header)))
		assert.ErrorIs(t, err, core.ErrOutOfMemory)
	})
}

// TestDenseGraphFiles repeats the shortest things that each format has, up to about the size that the cap allows.
func TestDenseGraphFiles(t *testing.T) {
	const (
		size      = 3 << 20
		jsonStart = `{"base_code":{"magic":"pir","version":3},"program":{"regions":[{"blocks":[{"args":[],"ops":[`
	)
	many := func(item string) string { return strings.Repeat(item, size/len(item)) }
	block := func(fields string) string { return string(protowire.AppendString([]byte("\x0a"), "\x10\x00"+fields)) }
	for name, text := range map[string]string{
		"numbers.json":      "[" + many("0,") + "0]",
		"ops.json":          jsonStart + many(`{"#":"a.b"},`) + `{"#":"a.b"}]}]}]}}`,
		"ops.pir":           many(`"a.b"()` + "\n"),
		"numbers.pir":       `"a.b"() {a:[` + many("0,") + "0]}",
		"types.pir":         `%a = "a.b"() : () -> vec[` + many("vec[],") + "vec[]]",
		"blocks.pdmodel":    many(block("")),
		"ops.pdmodel":       block(many("\x22\x03\x1a\x01a")),
		"variables.pdmodel": block(many("\x1a\x03\x0a\x01a")),
	} {
		t.Run(name, func(t *testing.T) {
			underCap(t, func() {
				_, err := core.LoadFS(fstest.MapFS{name: {Data: []byte(strings.Repeat(text, 3))}}, name)
				assert.ErrorIs(t, err, core.ErrOutOfMemory)
				_, _ = core.LoadFS(fstest.MapFS{name: {Data: []byte(text)}}, name) // anything but a crash
			})
		})
	}
}

func TestACompressedBombIsRefused(t *testing.T) {
	underCap(t, func() {
		var array, packed bytes.Buffer
		require.NoError(t, tensor.WriteNPY(&array, tensor.Must(tensor.Zeros(tensor.Uint8, 16<<20))))
		writer := zip.NewWriter(&packed)
		entry, err := writer.Create("x.npy")
		require.NoError(t, err)
		_, err = io.Copy(entry, &array)
		require.NoError(t, errors.Join(err, writer.Close()))
		one, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
		require.NoError(t, err)

		var bomb bytes.Buffer
		writer = zip.NewWriter(&bomb)
		for i := range 100 {
			one.File[0].Name = fmt.Sprint(i, ".npy")
			require.NoError(t, writer.Copy(one.File[0]))
		}
		require.NoError(t, writer.Close())
		_, err = tensor.ReadNPZ(bytes.NewReader(bomb.Bytes()), int64(bomb.Len()))
		assert.ErrorIs(t, err, core.ErrOutOfMemory)
	})
}

func TestFixedLimits(t *testing.T) {
	underCap(t, func() {
		const deep = 1 << 20
		for want, text := range map[string]string{
			"rank 33, past the limit of 32":     `%y = "full"() {shape:[1` + strings.Repeat(",1", tensor.MaxRank) + `],value:1}`,
			"past the limit of 64 GiB":          `%y = "full"() {shape:[4294967296,4294967296],value:1}`,
			"past the limit of 281474976710656": `%x = "data"() {name:"x",shape:[4294967296,4294967296],dtype:bool}`,
			"nest":                              strings.Repeat(`"custom.op"() {} {`+"\n", deep),
			"deep":                              `"custom.op"() {a:` + strings.Repeat("[", deep),
		} {
			_, err := ir.Parse(text, core.Registry())
			assert.ErrorContains(t, err, want)
		}
	})
}
