package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/native/internal/hubtest"
)

func sampleOCR(args ...string) []string {
	return append([]string{"ocr", "--det", inkDetector, "--rec", sampleModel}, args...)
}

func pageRecords(t *testing.T, out string) (records []pageReport) {
	for line := range strings.Lines(out) {
		var record pageReport
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		records = append(records, record)
	}
	return records
}

func TestOCRTakesAFolderByContentAndCountsTheRest(t *testing.T) {
	good := contentsOf(t, sampleImage)
	dir := folderOf(t, map[string]string{"a.dat": good, "b.png": "", "notes.txt": "notes", ".hidden.png": good})
	require.NoError(t, os.Rename(folderOf(t, map[string]string{"c": good}), filepath.Join(dir, "sub")))

	status, out, log := invoke(t, sampleOCR(dir, "--format", "jsonl")...)
	assert.Equal(t, failed, status)
	assert.Contains(t, log, "passed over 1 file (neither image nor PDF), 1 hidden file, 1 subfolder (see --recursive)")
	records := pageRecords(t, out)
	require.Len(t, records, 2)
	assert.Equal(t, sampleText+"\n", records[0].Text)
	assert.Equal(t, "the file is empty", records[1].Error)

	_, out, log = invoke(t, sampleOCR(dir, "--recursive")...)
	assert.Contains(t, out, "==> "+filepath.Join(dir, "sub", "c")+" <==\n"+sampleText)
	assert.NotContains(t, log, "subfolder")

	status, _, log = invoke(t, sampleOCR(dir, "--recursive", "--output", filepath.Join(dir, "sub", "c"))...)
	assert.Equal(t, wrongUsage, status, log)
}

func TestOCRWritesAPDFAndReadsChosenPagesOfIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.pdf")
	assert.Empty(t, succeed(t, sampleOCR(sampleImage, sampleImage, sampleImage, "--output", path)...))

	stdin, err := os.Open(path)
	require.NoError(t, err)
	defer func(usual *os.File) { os.Stdin = usual; assert.NoError(t, stdin.Close()) }(os.Stdin)
	os.Stdin = stdin
	status, out, log := invoke(t, sampleOCR("-", "--pages", "1,3-,9", "--format", "jsonl")...)
	assert.Equal(t, done, status)
	assert.Equal(t, "pir: - has only 3 pages\n", log)
	records := pageRecords(t, out)
	require.Len(t, records, 2)
	for i, number := range []int{1, 3} {
		assert.Equal(t, number, records[i].Number)
		assert.Equal(t, sampleText+"\n", records[i].Text)
	}
}

func TestOCRThatReadsNothingKeepsAnEarlierOutput(t *testing.T) {
	for _, name := range []string{"out.txt", "out.json", "out.hocr", "out.pdf"} {
		path := filepath.Join(folderOf(t, map[string]string{name: "earlier"}), name)
		status, _, _ := invoke(t, sampleOCR("missing.png", "--output", path)...)
		assert.Equal(t, failed, status)
		assert.Equal(t, "earlier", contentsOf(t, path), name)
	}
}

func TestOCRChoosesARecognizerByLanguage(t *testing.T) {
	files, err := hubtest.FilesOf(sampleModel)
	require.NoError(t, err)
	hubtest.Start(t, files)
	for code, model := range map[string]string{"de": "PP-OCRv6_small_rec", "ru": "eslav_PP-OCRv5_mobile_rec", "KO": "korean_PP-OCRv5_mobile_rec"} {
		_, _, log := invoke(t, "ocr", "--det", inkDetector, "--lang", code, sampleImage)
		assert.Contains(t, log, "downloading hf:PaddlePaddle/"+model)
	}
}

func TestOCRNamesMistakes(t *testing.T) {
	for message, args := range map[string][]string{
		"write hf:PaddlePaddle/PP-OCRv5_mobile_det": {"--det", "PP-OCRv5_mobile_det"},
		`the language is "klingon"`:                 {"--lang", "klingon"},
		`the pages are "3-1"`:                       {"--pages", "3-1"},
		"--pages chooses no page":                   {"--pages", "2"},
		"--json does not go with --format hocr":     {"--json", "--format", "hocr"},
		"- is given twice":                          {"-", "-"},
	} {
		status, _, log := invoke(t, sampleOCR(append([]string{sampleImage}, args...)...)...)
		assert.NotEqual(t, done, status, message)
		assert.Contains(t, log, message)
	}
}
