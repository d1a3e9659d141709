package tiff

import (
	"bytes"
	"cmp"
	stdlzw "compress/lzw"
	"compress/zlib"
	"errors"
	"fmt"
	"image"
	"io"
	"math/bits"

	"golang.org/x/image/tiff/lzw"

	"github.com/pir/pir/core/vision/internal/fax"
	"github.com/pir/pir/core/vision/internal/jpegfile"
	"github.com/pir/pir/core/vision/internal/raster"
)

// The schemes of compression.
const (
	uncompressed = 1
	huffman      = 2
	group3       = 3
	group4       = 4
	lzwScheme    = 5
	oldJPEG      = 6
	jpegScheme   = 7
	deflate      = 8
	packBits     = 32773
	oldDeflate   = 32946
)

var otherSchemes = map[int]string{
	9: "JBIG", 34661: "JBIG", 32809: "ThunderScan", 33003: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000",
	34887: "LERC", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP", 50002: "JPEG XL",
}

// errShortBlock is no sign of a file that was cut off, since the block's bytes are all there.
var errShortBlock = errors.New("a strip or tile holds fewer pixels than it should")

// readBlock returns the first rows of a block.
func (l *layout) readBlock(offset, count int64, rows int) ([]byte, error) {
	const lowBitFirst, slack = 2, 1 << 16
	// No scheme swells its data tenfold. The bound keeps the work linear if every block claims the whole file.
	data, err := l.file.read(offset, min(count, 10*int64(l.block.Y)*int64(l.stride())+slack))
	if err != nil {
		return nil, err
	}
	if l.value(fillOrder, 1) == lowBitFirst && l.scheme != jpegScheme {
		for i, b := range data {
			data[i] = bits.Reverse8(b)
		}
	}
	block := make([]byte, rows*l.stride())
	err = l.decompress(block, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errShortBlock
	}
	return block, err
}

func (l *layout) decompress(block, data []byte) (err error) {
	var r io.Reader = bytes.NewReader(data)
	switch l.scheme {
	case uncompressed:
	case huffman, group3, group4:
		return l.decodeFax(block, data)
	case jpegScheme:
		return l.decodeJPEG(block, data)
	case packBits:
		return unpackBits(block, data)
	case lzwScheme:
		if len(data) > 1 && data[0] == 0 && data[1]&1 == 1 { // a clear code as TIFF 5 wrote it
			r = stdlzw.NewReader(r, stdlzw.LSB, 8)
		} else {
			r = lzw.NewReader(r, lzw.MSB, 8)
		}
	case deflate, oldDeflate:
		if r, err = zlib.NewReader(r); err != nil {
			return err
		}
	default:
		return unsupported("%s compression", cmp.Or(otherSchemes[l.scheme], fmt.Sprint("type ", l.scheme)))
	}
	_, err = io.ReadFull(r, block)
	return err
}

func (l *layout) decodeFax(block, data []byte) error {
	const twoDimensional = 1
	if l.bits*l.samples != 1 {
		return errors.New("it has fax compression, but more than a bit a pixel")
	}
	coding := map[int]fax.Coding{huffman: fax.Huffman, group3: fax.Group3, group4: fax.Group4}[l.scheme]
	if coding == fax.Group3 && l.value(t4Options, 0)&twoDimensional != 0 {
		coding = fax.Group3Mixed
	}
	return fax.Decode(block, data, l.block.X, coding)
}

func unpackBits(block, data []byte) error {
	for len(block) > 0 {
		if len(data) < 2 {
			return errShortBlock
		}
		switch n := int(int8(data[0])); {
		case n >= 0:
			literal := data[1:min(2+n, len(data))]
			block, data = block[copy(block, literal):], data[1+len(literal):]
		case n > -128:
			block, data = block[copy(block, bytes.Repeat(data[1:2], 1-n)):], data[2:]
		default:
			data = data[1:]
		}
	}
	return nil
}

// decodeJPEG turns YCbCr into RGB, and leaves other samples as they are.
func (l *layout) decodeJPEG(block, data []byte) error {
	tables, _ := l.bytes(jpegTables, 1<<16)
	file, err := jpegfile.Parse(tables, data)
	if err != nil {
		return err
	}
	stride := l.stride()
	rows, samples := len(block)/stride, l.samples/l.planes
	if file.Width != l.block.X || file.Height < rows || file.Height > l.block.Y+16 || file.Components != samples || l.bits != 8 {
		return errors.New("a strip or tile holds a JPEG of another size")
	}
	if l.photometric != ycbcr {
		file.SetUntransformed()
	}
	decoded, err := file.Decode()
	if err != nil {
		return err
	}
	switch m := decoded.(type) {
	case *image.Gray:
		for y := range rows {
			copy(block[y*stride:][:stride], m.Pix[y*m.Stride:])
		}
	case *image.CMYK: // which Go has inverted, as Adobe's own files need
		for i := range block {
			block[i] = ^m.Pix[i/stride*m.Stride+i%stride]
		}
	default:
		copy(block, raster.From(m).Pix)
	}
	return nil
}

// decodeOldJPEG reads the usual form of the scheme that TIFF has withdrawn: one JPEG stream, whose header may lie apart from its data.
func (l *layout) decodeOldJPEG() (image.Image, error) {
	start := l.values(jpegInterchange, 1)
	offsets, counts, err := l.blocks(1)
	if err != nil {
		return nil, err
	}
	stream, err := l.file.read(offsets[0], counts[0])
	if err == nil && start != nil && !bytes.HasPrefix(stream, []byte("\xff\xd8")) {
		var header []byte
		header, err = l.file.read(start[0], int64(l.value(jpegInterchangeBytes, int(offsets[0]-start[0]))))
		if start[0]+int64(len(header)) > offsets[0] && start[0] < offsets[0] && int64(len(header)) > counts[0] {
			stream = nil // the header's tag covers the data too
		}
		stream = append(header, stream...)
	}
	if err != nil {
		return nil, err
	}
	if file, err := jpegfile.Parse(stream); err == nil && file.Width == l.size.X && file.Height == l.size.Y {
		if decoded, err := file.Decode(); err == nil {
			return decoded, nil
		}
	}
	return nil, unsupported("old-style JPEG compression that is not one JPEG stream")
}
