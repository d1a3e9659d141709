package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRoutes(t *testing.T) {
	handler, err := newHandler("../../core/vision/testdata/detector/model.pir", "../sample/reader")
	require.NoError(t, err)
	defer func() { require.NoError(t, handler.Close()) }()
	post := func(path string, body []byte) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		routes(handler).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)))
		return reply
	}
	image, err := os.ReadFile("../sample/hello.png")
	require.NoError(t, err)
	for _, path := range []string{"/", "/ocr"} {
		require.Contains(t, post(path, image).Body.String(), `"rec_texts":["Hello from Paddle, in pure Go!"]`)
		require.Equal(t, http.StatusUnprocessableEntity, post(path, image[:50]).Code)
	}
}
