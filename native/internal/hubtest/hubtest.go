// Package hubtest is a stand-in for Hugging Face on the loopback interface, with the replies that the hub documents.
package hubtest

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// Hub serves one commit of every repository of the owner PaddlePaddle, as the revisions main and refs/pr/1.
// Its fields may be changed between requests.
type Hub struct {
	Commit string
	// Files holds contents by name. Weights are large files, which come from a second server.
	Files map[string]string
	// Token, unless it is empty, makes the repositories private.
	Token string
	// Send writes a file's contents.
	Send func(w http.ResponseWriter, contents string)

	Server *httptest.Server
	// Downloads counts the files that were asked for.
	Downloads atomic.Int32
}

// Start points the environment at a new hub and an empty cache.
func Start(t *testing.T, files map[string]string) *Hub {
	h := &Hub{Commit: strings.Repeat("a", 40), Files: files, Send: func(w http.ResponseWriter, contents string) { _, _ = fmt.Fprint(w, contents) }}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached the storage server")
		}
		h.Send(w, h.Files[r.URL.Path[1:]])
	}))
	t.Cleanup(storage.Close)

	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/models/PaddlePaddle/{name}/revision/{revision}", h.list)
	routes.HandleFunc("GET /PaddlePaddle/{name}/resolve/{commit}/{file}", func(w http.ResponseWriter, r *http.Request) {
		h.Downloads.Add(1)
		if name := r.PathValue("file"); r.PathValue("commit") != h.Commit {
			refuse(w, http.StatusNotFound, "RevisionNotFound")
		} else if isLarge(name) {
			http.Redirect(w, r, storage.URL+"/"+name, http.StatusFound)
		} else {
			h.Send(w, h.Files[name])
		}
	})
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, route := routes.Handler(r); route == "" || h.Token != "" && r.Header.Get("Authorization") != "Bearer "+h.Token {
			refuse(w, http.StatusUnauthorized, "RepoNotFound")
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(h.Server.Close)

	t.Setenv("HF_ENDPOINT", h.Server.URL)
	t.Setenv("HF_TOKEN", "")
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("PIR_CACHE", t.TempDir())
	return h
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
