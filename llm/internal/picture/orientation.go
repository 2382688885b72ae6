package picture

import (
	"bytes"
	"encoding/binary"
	"image"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// turns has, for each Exif orientation but the plain one, the matrix that sets the stored pixels upright.
var turns = map[uint16][4]float64{
	2: {-1, 0, 0, 1}, 3: {-1, 0, 0, -1}, 4: {1, 0, 0, -1},
	5: {0, 1, 1, 0}, 6: {0, -1, 1, 0}, 7: {0, -1, -1, 0}, 8: {0, 1, -1, 0},
}

// upright turns a photo's pixels as its file says. Cameras store them sideways with
// a note of that, and the note is lost when they are encoded again.
func upright(img image.Image, file []byte) image.Image {
	m, turned := turns[orientation(exifOf(file))]
	if !turned {
		return img
	}
	w, h := float64(img.Bounds().Dx()), float64(img.Bounds().Dy())
	x, y := m[0]*w+m[1]*h, m[2]*w+m[3]*h // where the far corner lands
	out := image.NewRGBA(image.Rect(0, 0, int(max(x, -x)), int(max(y, -y))))
	draw.NearestNeighbor.Transform(out, f64.Aff3{m[0], m[1], max(-x, 0), m[2], m[3], max(-y, 0)}, img, img.Bounds(), draw.Src, nil)
	return out
}

// exifOf returns a JPEG's Exif data, which has the form of a TIFF file.
func exifOf(file []byte) []byte {
	const headerBytes = 4 // a segment's marker and length
	rest, isJPEG := bytes.CutPrefix(file, []byte("\xff\xd8"))
	for isJPEG && len(rest) > headerBytes && rest[0] == 0xff {
		if exif, ok := bytes.CutPrefix(rest[headerBytes:], []byte("Exif\x00\x00")); ok {
			return exif
		}
		rest = rest[min(2+int(binary.BigEndian.Uint16(rest[2:])), len(rest)):]
	}
	return nil
}

// orientation returns that tag of the first directory of Exif data, or zero.
func orientation(exif []byte) uint16 {
	const headerBytes, entryBytes, orientationTag = 8, 12, 0x0112
	if len(exif) < headerBytes {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if bytes.HasPrefix(exif, []byte("II")) {
		order = binary.LittleEndian
	}
	directory := exif[min(int64(order.Uint32(exif[4:])), int64(len(exif)-2)):]
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entryBytes; left-- {
		if order.Uint16(entries) == orientationTag {
			return order.Uint16(entries[8:]) // after the tag, its type and its count
		}
		entries = entries[entryBytes:]
	}
	return 0
}
