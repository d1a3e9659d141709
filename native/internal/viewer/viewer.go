// Package viewer serves the playground, and one model for it to open.
package viewer

import (
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Site answers requests for the page's files and the model's, and for nothing else.
type Site struct {
	routes *http.ServeMux
	start  string
}

// New returns the site of a page and of the model at a path, which may be empty. A file of the page may be stored as NAME.gz.
func New(page fs.FS, modelPath string) (*Site, error) {
	site := &Site{routes: http.NewServeMux(), start: "/"}
	site.routes.HandleFunc("GET /{file...}", func(w http.ResponseWriter, r *http.Request) { servePage(w, r, page) })
	if modelPath == "" {
		return site, nil
	}
	m, err := findModel(modelPath)
	if err != nil {
		return nil, err
	}
	site.routes.HandleFunc("GET /model.json", m.serveIndex)
	site.routes.HandleFunc("GET /model/{file...}", m.serveFile)
	site.start = "/#model"
	return site, nil
}

// Start returns the path at which the page opens the model.
func (s *Site) Start() string { return s.start }

// ServeHTTP implements [http.Handler].
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Any other name may be that of a site which has pointed it at this machine, to read the model.
	host := (&url.URL{Host: r.Host}).Hostname()
	if host != "127.0.0.1" && host != "::1" && !strings.EqualFold(host, "localhost") {
		http.Error(w, "pir view answers only as localhost", http.StatusForbidden)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store") // the browser keeps no copy of the model, and the next port is another
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	// An isolated page gets the finer clock that timing each op needs.
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
	s.routes.ServeHTTP(w, r)
}

func servePage(w http.ResponseWriter, r *http.Request, page fs.FS) {
	name := r.PathValue("file")
	if name == "" {
		name = "index.html"
	}
	switch path.Ext(name) { // Windows' registry may call a script text, and browsers refuse a module of the wrong type
	case ".js":
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	case ".wasm":
		w.Header().Set("Content-Type", "application/wasm")
	}
	if isFile(page, name+".gz") {
		name += ".gz"
		w.Header().Set("Content-Encoding", "gzip")
	}
	if !isFile(page, name) {
		http.NotFound(w, r)
		return
	}
	http.ServeFileFS(w, r, page, name)
}

func isFile(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.Mode().IsRegular()
}

func (m *model) serveIndex(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"name": m.name, "files": slices.Sorted(maps.Keys(m.files))})
}

func (m *model) serveFile(w http.ResponseWriter, r *http.Request) {
	name, ok := m.files[r.PathValue("file")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	file, err := m.fsys.Open(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close() //nolint:errcheck // it was only read
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = io.Copy(w, file)
}
