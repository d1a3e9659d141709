package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision"
)

func TestReader(t *testing.T) {
	ocr, err := vision.NewOCR(load("../../core/vision/testdata/finder/model.pir", vision.FindText), load("../sample/reader", vision.ReadText), nil)
	require.NoError(t, err)
	post := func(body []byte) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		reader(ocr)(reply, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)))
		return reply
	}
	picture, err := os.ReadFile("../sample/hello.png")
	require.NoError(t, err)
	require.Contains(t, post(picture).Body.String(), `"text":"Hello from Paddle, in pure Go!"`)
	require.Equal(t, http.StatusBadRequest, post(picture[:50]).Code)
}
