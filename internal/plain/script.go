package plain

import "unicode"

// Unspaced reports whether r is of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	const thai = 0xE00 // the first of them
	return r >= thai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
