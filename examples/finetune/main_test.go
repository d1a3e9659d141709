package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gosmallcaps"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/pir/pir/internal/modeltest"
)

// smallCapitals writes lines of made-up words in a font whose lower case the recognizer takes for upper case.
func smallCapitals(t *testing.T, count int) options {
	parsed, err := opentype.Parse(gosmallcaps.TTF)
	require.NoError(t, err)
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 26, DPI: 72})
	require.NoError(t, err)
	dir, random, labels := t.TempDir(), rand.New(rand.NewPCG(1, 2)), "\uFEFF"
	for i := range count {
		text := []byte{byte('A' + random.IntN(26))}
		for range 11 {
			text = append(text, byte('a'+random.IntN(26)))
		}
		text[3+random.IntN(6)] = ' '
		img := image.NewGray(image.Rect(0, 0, font.MeasureBytes(face, text).Ceil()+8, 36))
		draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
		(&font.Drawer{Dst: img, Src: image.Black, Face: face, Dot: fixed.P(4, 27)}).DrawBytes(text)
		var encoded bytes.Buffer
		require.NoError(t, png.Encode(&encoded, img))
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".png")), encoded.Bytes(), 0o666))
		labels += fmt.Sprintf("%d.png\t%s\r\n", i, text)
	}
	o := options{
		model: modeltest.Shared(t, "../trained/PP-OCRv6_tiny_rec"), labels: filepath.Join(dir, "labels.txt"), out: filepath.Join(dir, "out"),
		epochs: 2, batch: 4, rate: 3e-4,
	}
	require.NoError(t, os.WriteFile(o.labels, []byte(labels), 0o666))
	return o
}

func TestRealModelsHalveTheirErrorOnANewFont(t *testing.T) {
	before, after, err := run(t.Context(), smallCapitals(t, 120), log.New(t.Output(), "", 0))
	require.NoError(t, err)
	t.Logf("the character error is %.3f before and %.3f after", before, after)
	require.Greater(t, before, 0.1)
	require.Less(t, after, before/2)
}

type interrupter context.CancelFunc

func (interrupt interrupter) Write(line []byte) (int, error) {
	interrupt()
	return len(line), nil
}

func TestRealModelsResumeToTheSameWeights(t *testing.T) {
	whole := smallCapitals(t, 8)
	whole.batch = 1
	_, _, err := run(t.Context(), whole, log.New(t.Output(), "", 0))
	require.NoError(t, err)
	_, _, err = run(t.Context(), whole, log.Default())
	require.ErrorContains(t, err, "holds a model already")

	resumed := whole
	resumed.out += "2"
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err = run(ctx, resumed, log.New(interrupter(cancel), "", 0))
	require.ErrorIs(t, err, context.Canceled)
	_, _, err = run(t.Context(), resumed, log.New(t.Output(), "", 0))
	require.NoError(t, err)

	want, err := os.ReadFile(filepath.Join(whole.out, "inference.pdiparams"))
	require.NoError(t, err)
	got, err := os.ReadFile(filepath.Join(resumed.out, "inference.pdiparams"))
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got))
}
