//go:build linux

// Command length has `pir ocr` read a scanned PDF of 20 pages and one of 200, and compares their time and peak memory.
//
//	go run ./bench/length [-format pdf] -det MODEL -rec MODEL PIR IMAGE
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/native/pdf"
)

func main() {
	det, rec := flag.String("det", "", "the text detector"), flag.String("rec", "", "the text recognizer")
	format := flag.String("format", "text", "what pir ocr writes")
	flag.Parse()
	if flag.NArg() != 2 || *det == "" || *rec == "" {
		log.Fatal("want -det, -rec, the path of the pir command, and an image")
	}
	var costs []cost
	for _, pages := range []int{1, 20, 200} { // the first fills the cache of PDFium's code
		c, err := measure(flag.Arg(1), pages, flag.Arg(0), "ocr", "--format", *format, "--det", *det, "--rec", *rec)
		if err != nil {
			log.Fatal(err)
		}
		costs = append(costs, c)
	}
	short, long := costs[1], costs[2]
	for _, row := range []struct {
		name        string
		short, long float64
	}{{"seconds", short.seconds, long.seconds}, {"processor seconds", short.processor, long.processor}, {"peak MiB", short.peak, long.peak}} {
		fmt.Printf("%-18s %7.1f for 20 pages, %7.1f for 200: ratio %.2f\n", row.name, row.short, row.long, row.long/row.short)
	}
}

type cost struct{ seconds, processor, peak float64 }

func measure(image string, pages int, pir string, args ...string) (cost, error) {
	scan, err := os.CreateTemp("", "length-*.pdf")
	if err != nil {
		return cost{}, err
	}
	defer os.Remove(scan.Name()) //nolint:errcheck // it is a temporary file
	if err := errors.Join(writeScan(scan, image, pages), scan.Close()); err != nil {
		return cost{}, err
	}
	command, began := exec.Command(pir, append(args, scan.Name())...), time.Now()
	command.Stdout, command.Stderr = io.Discard, os.Stderr
	if err := command.Run(); err != nil {
		return cost{}, err
	}
	state := command.ProcessState
	return cost{time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, nil
}

// writeScan gives each page a copy of the image, and no text.
func writeScan(out *os.File, image string, pages int) error {
	data, err := os.ReadFile(image)
	if err != nil {
		return err
	}
	file, err := document.OpenImage(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	ctx, writer := context.Background(), pdf.NewEngine(pdf.Config{}).NewWriter()
	defer writer.Close() //nolint:errcheck // its file is temporary
	page := &document.Page{Source: file.Page(ctx, 1)}
	for range pages {
		if err := errors.Join(page.Source.Err, writer.Add(page)); err != nil {
			return err
		}
	}
	return writer.Save(ctx, out)
}
