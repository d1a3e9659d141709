// Package hubtest is a stand-in for Hugging Face on the loopback interface, with the replies that the hub documents.
package hubtest

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Hub serves one commit of every repository of the owner PaddlePaddle, as the revisions main and refs/pr/1.
// Its fields may be changed between requests.
type Hub struct {
	Commit string
	// Files holds contents by name. Weights are large files, which come from a second server.
	Files map[string]string
	// Token, unless it is empty, makes the repositories private.
	Token string
	// Send answers a request for a file. At first it is [SendRange].
	Send func(w http.ResponseWriter, r *http.Request, contents string)
	// Intercept, unless it is nil, sees each request to the hub first, and reports whether it has answered.
	Intercept func(w http.ResponseWriter, r *http.Request) bool

	// Downloads counts the files that were asked for.
	Downloads atomic.Int32

	server, storage *httptest.Server
}

// Start points the environment at a new hub and an empty cache, for as long as a test runs.
func Start(t *testing.T, files map[string]string) *Hub {
	h := New(files)
	t.Cleanup(h.Close)
	for name, value := range h.Environment(t.TempDir()) {
		t.Setenv(name, value)
	}
	return h
}

// FilesOf returns the contents of a folder's files, by name.
func FilesOf(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = string(data)
	}
	return files, nil
}

// New starts a hub.
func New(files map[string]string) *Hub {
	h := &Hub{Commit: strings.Repeat("a", 40), Files: files, Send: SendRange}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/models/PaddlePaddle/{name}/revision/{revision}", h.list)
	routes.HandleFunc("GET /PaddlePaddle/{name}/resolve/{commit}/{file}", h.resolve)
	h.storage = httptest.NewServer(http.HandlerFunc(h.sendLarge))
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.Intercept != nil && h.Intercept(w, r) {
			return
		}
		if _, route := routes.Handler(r); route == "" || h.Token != "" && r.Header.Get("Authorization") != "Bearer "+h.Token {
			refuse(w, http.StatusUnauthorized, "RepoNotFound")
			return
		}
		routes.ServeHTTP(w, r)
	}))
	return h
}

// SendRange sends a file, or the part of it that is asked for.
func SendRange(w http.ResponseWriter, r *http.Request, contents string) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(contents))
}

// Environment returns the variables that lead to this hub, without a token, and to a cache.
func (h *Hub) Environment(cache string) map[string]string {
	return map[string]string{
		"HF_ENDPOINT": h.server.URL, "HF_HUB_OFFLINE": "", "TRANSFORMERS_OFFLINE": "", "PIR_CACHE": cache,
		"HF_TOKEN": "", "HUGGING_FACE_HUB_TOKEN": "", "HF_TOKEN_PATH": filepath.Join(cache, "token"), "HF_HUB_DISABLE_IMPLICIT_TOKEN": "",
	}
}

// Close stops the hub.
func (h *Hub) Close() {
	h.server.Close()
	h.storage.Close()
}

func (h *Hub) resolve(w http.ResponseWriter, r *http.Request) {
	h.Downloads.Add(1)
	switch name := r.PathValue("file"); {
	case r.PathValue("commit") != h.Commit:
		refuse(w, http.StatusNotFound, "RevisionNotFound")
	case isLarge(name):
		http.Redirect(w, r, h.storage.URL+"/"+name, http.StatusFound)
	default:
		h.Send(w, r, h.Files[name])
	}
}

// sendLarge refuses a request that has brought the hub's token along.
func (h *Hub) sendLarge(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	h.Send(w, r, h.Files[r.URL.Path[1:]])
}

func isLarge(name string) bool { return strings.HasSuffix(name, ".pdiparams") }

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Error-Code", code)
	w.WriteHeader(status)
}

func (h *Hub) list(w http.ResponseWriter, r *http.Request) {
	if revision := r.PathValue("revision"); revision != "main" && revision != "refs/pr/1" && revision != h.Commit {
		refuse(w, http.StatusNotFound, "RevisionNotFound")
		return
	}
	var siblings []map[string]any
	for name, contents := range h.Files {
		sibling := map[string]any{"rfilename": name}
		if r.FormValue("blobs") == "true" {
			blob := contents
			if isLarge(name) {
				blob = "a pointer"
				sibling["lfs"] = map[string]any{"sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(contents))), "size": len(contents), "pointerSize": len(blob)}
			}
			sibling["size"], sibling["blobId"] = len(contents), fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(blob), blob)))
		}
		siblings = append(siblings, sibling)
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"sha": h.Commit, "siblings": siblings})
}
