// Command serve has many clients call `pir serve` on the loopback interface for a while. It checks that each gets a lone
// client's answer, follows the server's memory, and compares its pages a second with those of `pir ocr`.
//
//	go run ./bench/serve [-clients 16] [-time 5m] -det MODEL -rec MODEL PIR IMAGE...
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

type benchmark struct {
	pir      string
	models   []string
	paths    []string
	clients  int
	duration time.Duration
	query    string

	address string
}

func main() {
	var b benchmark
	det, rec := flag.String("det", "", "the text detector"), flag.String("rec", "", "the text recognizer")
	flag.IntVar(&b.clients, "clients", 16, "the number of clients, at most 64")
	flag.DurationVar(&b.duration, "time", 5*time.Minute, "how long they start new requests")
	flag.StringVar(&b.query, "query", "visualize=false", "the requests' options")
	flag.Parse()
	if flag.NArg() < 2 || *det == "" || *rec == "" || b.clients < 1 || b.clients > 64 {
		log.Fatal("want -det, -rec, 1 to 64 clients, the path of the pir command, and images")
	}
	b.pir, b.paths, b.models = flag.Arg(0), flag.Args()[1:], []string{"--det", *det, "--rec", *rec}
	pages, served, err := b.serve()
	if err != nil {
		log.Fatal(err)
	}
	batch, err := b.batch(pages)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("pages a second: %.2f served, %.2f by pir ocr: ratio %.2f\n", served, batch, served/batch)
}

// batch returns the command's pages a second, over the same pages and from its first result on.
func (b *benchmark) batch(pages int) (float64, error) {
	command := exec.Command(b.pir, slices.Concat([]string{"ocr", "--format", "jsonl"}, b.models, slices.Repeat(b.paths, pages/len(b.paths)+1)[:pages+1])...)
	out, err := start(command)
	if err != nil {
		return 0, err
	}
	_, _ = out.ReadString('\n') // Wait reports a failure
	began := time.Now()
	_, _ = io.Copy(io.Discard, out)
	return float64(pages) / time.Since(began).Seconds(), command.Wait()
}

func start(command *exec.Cmd) (*bufio.Reader, error) {
	command.Stderr = os.Stderr
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return bufio.NewReader(out), command.Start()
}

func (b *benchmark) serve() (pages int, rate float64, err error) {
	command := exec.Command(b.pir, append([]string{"serve", "--port", "0", "--token="}, b.models...)...)
	out, err := start(command)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, command.Process.Signal(syscall.SIGTERM), command.Wait()) }()
	if _, err := fmt.Fscan(out, &b.address); err != nil {
		return 0, 0, err
	}
	files, alone := make([][]byte, len(b.paths)), make([][]byte, len(b.paths))
	for i, path := range b.paths {
		if files[i], err = os.ReadFile(path); err == nil {
			alone[i], err = b.call(files[i])
		}
		if err != nil {
			return 0, 0, err
		}
	}
	var clients errgroup.Group
	var sent atomic.Int64
	began := time.Now()
	for range b.clients {
		clients.Go(func() error {
			for time.Since(began) < b.duration {
				i := int(sent.Add(1)) % len(files)
				if got, err := b.call(files[i]); err != nil || !bytes.Equal(got, alone[i]) {
					return cmp.Or(err, fmt.Errorf("%s: the answer differs from a lone client's", b.paths[i]))
				}
			}
			return nil
		})
	}
	clients.Go(b.followMemory)
	if err := clients.Wait(); err != nil {
		return 0, 0, err
	}
	fmt.Printf("%d clients got %d answers, each the same as a lone client's\n", b.clients, sent.Load())
	return int(sent.Load()), float64(sent.Load()) / time.Since(began).Seconds(), nil
}

func (b *benchmark) call(file []byte) ([]byte, error) {
	body, err := bodyOf(http.Post(b.address+"/ocr?"+b.query, "application/octet-stream", bytes.NewReader(file)))
	var answer struct{ Result json.RawMessage }
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer.Result, err
}

func bodyOf(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

// followMemory prints the server's largest resident size in each fifth of the time.
func (b *benchmark) followMemory() error {
	const samples = 20
	var peaks [5]float64
	for i := range samples * len(peaks) {
		time.Sleep(b.duration / time.Duration(samples*len(peaks)))
		metrics, err := bodyOf(http.Get(b.address + "/metrics"))
		if err != nil {
			return err
		}
		var resident float64
		_, value, _ := strings.Cut(string(metrics), "\nprocess_resident_memory_bytes ")
		if _, err := fmt.Sscan(value, &resident); err != nil {
			return fmt.Errorf("the server's memory: %w", err)
		}
		peaks[i/samples] = max(peaks[i/samples], resident/(1<<20))
	}
	fmt.Printf("peak memory in each fifth of the time: %.0f MiB\n", peaks)
	return nil
}
