package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/pir/pir/native/internal/viewer"
)

type viewCommand struct {
	Model     string `arg:"" optional:"" help:"The model to open: a folder, .tar or graph file, or hf:OWNER/NAME[@REVISION]."`
	Port      uint16 `placeholder:"N" help:"The port to listen at, on 127.0.0.1 (default: any free one)."`
	NoBrowser bool   `help:"Only print the address."`
}

func (v *viewCommand) download(c *console) error { return c.download(&v.Model) }

func (v *viewCommand) Run(c *console) error {
	page, err := findPage()
	if err != nil {
		return err
	}
	site, err := viewer.New(page, v.Model)
	if err != nil {
		return err
	}
	address := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), v.Port)
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return err
	}
	url := "http://" + listener.Addr().String() + site.Start()
	c.printf("%s\n", url)
	c.logf("serving the playground until Ctrl+C\n")
	if !v.NoBrowser {
		go openBrowser(url)
	}

	server := &http.Server{Handler: site, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(c.ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func findPage() (fs.FS, error) {
	if folder := os.Getenv("PIR_PLAYGROUND"); folder != "" {
		if !isPage(folder) {
			return nil, fmt.Errorf("PIR_PLAYGROUND is %s, want the folder that \"make playground-page\" writes", folder)
		}
		return os.DirFS(folder), nil
	}
	if embedded != nil {
		return fs.Sub(embedded, "playground")
	}
	executable, _ := os.Executable()
	for _, clone := range []string{filepath.Dir(filepath.Dir(executable)), "."} { // as bin/pir, or under go run
		if folder := filepath.Join(clone, "build", "playground"); isPage(folder) {
			return os.DirFS(folder), nil
		}
	}
	return nil, errors.New(`this build has no playground: install pir with "make install" in a clone, or set PIR_PLAYGROUND to the folder that "make playground-page" writes`)
}

func isPage(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "index.html"))
	return err == nil
}

// openBrowser may fail in silence, since the address has been printed.
func openBrowser(url string) {
	command := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		command = exec.Command("open", url)
	case "windows":
		command = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	_ = command.Run()
}
