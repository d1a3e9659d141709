package pdf_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf"
)

func boxOf(r image.Rectangle) [4][2]int {
	return [4][2]int{{r.Min.X, r.Min.Y}, {r.Max.X, r.Min.Y}, {r.Max.X, r.Max.Y}, {r.Min.X, r.Max.Y}}
}

// lineOf sets words side by side, as OCR might have read them.
func lineOf(at image.Point, text string, words ...string) vision.Line {
	const width, height = 90, 30
	line := vision.Line{Text: text, Box: boxOf(image.Rect(0, 0, width*len(words), height).Add(at))}
	for i, word := range words {
		line.Words = append(line.Words, vision.Word{Text: word, Box: boxOf(image.Rect(width*i, 0, width*(i+1), height).Add(at))})
	}
	return line
}

// read returns a page with its own words and more lines.
func read(source document.Source, lines ...vision.Line) *document.Page {
	page := &document.Page{Source: source, Page: *vision.PageOfWords(source.Image.Bounds().Size(), source.Words)}
	page.Lines = append(page.Lines, lines...)
	return page
}

func save(t *testing.T, pages ...*document.Page) []byte {
	w := engine.NewWriter()
	defer func() { assert.NoError(t, w.Close()) }()
	for _, page := range pages {
		require.NoError(t, w.Add(page))
	}
	var out bytes.Buffer
	require.NoError(t, w.Save(t.Context(), &out))
	return out.Bytes()
}

// poppler runs one of its tools, which must not complain. The file takes the place of FILE.
func poppler(t *testing.T, file []byte, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.pdf")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), args[0])
	for _, arg := range args[1:] {
		command.Args = append(command.Args, strings.Replace(arg, "FILE", path, 1))
	}
	command.Stderr = &complaints
	out, err := command.Output()
	require.NoError(t, err, complaints.String())
	require.Empty(t, complaints.String())
	return string(out)
}

func wordsIn(t *testing.T, file []byte, options ...string) string {
	t.Helper()
	text := poppler(t, file, append(append([]string{"pdftotext"}, options...), "FILE", "-")...)
	return strings.Join(strings.Fields(strings.NewReplacer("\u202a", "", "\u202b", "", "\u202c", "").Replace(text)), " ")
}

func blank() document.Source {
	return document.Source{Image: image.NewRGBA(image.Rect(0, 0, 600, 400)), DPI: [2]float64{144, 144}}
}

func TestTextInAnyScriptIsFound(t *testing.T) {
	at := image.Pt(20, 50)
	hebrew := lineOf(at, "שלום עולם", "עולם", "שלום")
	hebrew.Words[0], hebrew.Words[1] = hebrew.Words[1], hebrew.Words[0]
	for _, line := range []vision.Line{
		lineOf(at, `a) Tj \ (b> Ωмя`, "a)", "Tj", `\`, "(b>", "Ωмя"), lineOf(at, "中文𠀀 x", "中", "文", "𠀀", "x"), hebrew,
	} {
		file := save(t, read(blank(), line))
		assert.Equal(t, line.Text, wordsIn(t, file))
		var want []string
		for _, word := range line.Words {
			want = append(want, word.Text)
		}
		rewritten := save(t, read(sourceOf(t, page{content: hello}), line))
		assert.Subset(t, strings.Fields(textOf(sources(t, rewritten, pdf.Options{})[0].Words)), want, "by PDFium")
	}
}

func TestImagesLoseNothing(t *testing.T) {
	for name, colourAt := range map[string]func(x, y int) color.Color{
		"1":   func(x, y int) color.Color { return color.Gray{uint8(x * y % 3 % 2 * 0xff)} },
		"8":   func(x, y int) color.Color { return color.Gray{uint8(x * y)} },
		"rgb": func(x, y int) color.Color { return color.RGBA{uint8(x), uint8(x * y), uint8(y), 0xff} },
	} {
		want := image.NewRGBA(image.Rect(0, 0, 37, 29))
		for i := range 37 * 29 {
			want.Set(i%37, i/37, colourAt(i%37, i/37))
		}
		file, prefix := save(t, read(document.Source{Image: want})), filepath.Join(t.TempDir(), "image")
		assert.Contains(t, strings.Fields(poppler(t, file, "pdfimages", "-list", "FILE"))[17:25], name)
		poppler(t, file, "pdfimages", "-png", "FILE", prefix)
		stored, err := os.ReadFile(prefix + "-000.png")
		require.NoError(t, err)
		got, err := png.Decode(bytes.NewReader(stored))
		require.NoError(t, err)
		assert.Equal(t, want, new(vision.Result).Draw(got), name)
	}
}

func TestAJPEGIsStoredAsItIsAndShownUpright(t *testing.T) {
	for orientation := 2; orientation <= 8; orientation++ {
		jpeg, err := os.ReadFile(fmt.Sprintf("../../core/vision/testdata/exif%d.jpg", orientation))
		require.NoError(t, err)
		source := sources(t, jpeg, pdf.Options{})[0]
		source.DPI = [2]float64{72, 72}
		file := save(t, read(source))
		assert.True(t, bytes.Contains(file, jpeg[bytes.Index(jpeg, []byte("\xff\xda")):]))
		assert.False(t, bytes.Contains(file, []byte("Exif")))

		want, shown := new(vision.Result).Draw(source.Image), new(vision.Result).Draw(sources(t, file, pdf.Options{ForceOCR: true})[0].Image)
		require.Equal(t, want.Rect.Max.Mul(2), shown.Rect.Max)
		difference := 0
		for i, level := range want.Pix {
			other := shown.Pix[shown.PixOffset(i%want.Stride/4*2, i/want.Stride*2)+i%4]
			difference += int(max(level, other) - min(level, other))
		}
		assert.Less(t, difference/len(want.Pix), 12, orientation)
	}
}

func TestAPDFsPageStaysAsItWasAndGainsWordsWhereTheyWereRead(t *testing.T) {
	for turn := 0; turn < 360; turn += 90 {
		// Its content names a font that it does not use, and leaves a transformation in force.
		original := build(page{"BT /B 9 Tf ET " + hello + stripes + "2 0 0 3 0 0 cm q", fmt.Sprintf("/Rotate %d/CropBox[20 30 280 190]", turn)})
		source := sources(t, original, pdf.Options{})[0]
		line := lineOf(image.Pt(200, 220), "gained", "gained")
		file := save(t, read(source, line))
		assert.ElementsMatch(t, []string{"Hello", "world", "gained"}, strings.Fields(wordsIn(t, file)))
		assert.True(t, poppler(t, original, "pdftoppm", "FILE") == poppler(t, file, "pdftoppm", "FILE"), "it looks the same")

		var box [4]float64
		_, found, _ := strings.Cut(poppler(t, file, "pdftotext", "-cropbox", "-bbox", "-r", "200", "-x", "190", "-y", "215", "-W", "110", "-H", "40", "FILE", "-"), "<word")
		for words := strings.Split(found, "<word"); len(words) > 0 && box[2] == 0; words = words[1:] {
			if strings.Contains(words[0], "gained") {
				_, err := fmt.Sscanf(words[0], ` xMin="%f" yMin="%f" xMax="%f" yMax="%f"`, &box[0], &box[1], &box[2], &box[3])
				require.NoError(t, err)
			}
		}
		assert.InDeltaSlice(t, []float64{200, 223, 290, 247}, box[:], 1.5, turn)
	}
}

func TestAnEarlierOCRIsReplacedUnlessThePageWouldChange(t *testing.T) {
	const inline = "q 50 0 0 50 200 100 cm BI /W 1/H 1/BPC 8/CS/G ID \x00 EI Q\n"
	for _, extra := range []string{"", inline} {
		original := build(page{content: extra + stripes + invisible("stale", 120)})
		file := save(t, read(sources(t, original, pdf.Options{})[0], lineOf(image.Pt(100, 380), "fresh", "fresh")))
		assert.True(t, poppler(t, original, "pdftoppm", "FILE") == poppler(t, file, "pdftoppm", "FILE"), "it looks the same")
		if extra == "" {
			assert.Equal(t, "fresh", wordsIn(t, file))
		}
	}
}

func TestForcedOCRAddsOnlyWhatReadsDifferently(t *testing.T) {
	source := sources(t, build(page{content: hello}), pdf.Options{ForceOCR: true})[0]
	file := save(t, read(source, lineOf(image.Pt(108, 110), "Hello would", "Hello", "would")))
	assert.ElementsMatch(t, []string{"Hello", "world", "would"}, strings.Fields(wordsIn(t, file)))
}

func TestFilesAreJoinedInOrderAndStayEncrypted(t *testing.T) {
	named := func(text string) vision.Line { return lineOf(image.Pt(40, 300), text, text) }
	plain, secret := sources(t, build(page{}, page{content: hello}), pdf.Options{}), sources(t, encrypted(t), pdf.Options{Password: "sésame"})
	failed := &document.Page{Source: document.Source{Err: os.ErrNotExist}}
	assert.Equal(t, "Hello world one two three", wordsIn(t, save(t, read(plain[1], named("one")), read(blank(), named("two")), failed, read(plain[0], named("three")))))

	file := save(t, read(blank(), named("one")), read(secret[1], named("two")), read(plain[1]))
	assert.Equal(t, "one Second secret two Hello world", wordsIn(t, file, "-upw", "sésame"))
	_, err := open(t, file, pdf.Options{})
	assert.ErrorIs(t, err, pdf.ErrPassword)
}
