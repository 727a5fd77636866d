package notes

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// wordMasks measures the run of ASCII letters and digits that opens sixteen bytes, without a
// branch: the lengths of words cannot be predicted.
func wordMasks(lo, hi uint64) (loMask, hiMask uint64, n int) {
	loEnds, hiEnds := wordEnds(lo), wordEnds(hi)
	loMask = (loEnds&-loEnds)>>7 - 1
	full := uint64(int64(loMask) >> 63)
	hiMask = ((hiEnds&-hiEnds)>>7 - 1) & full
	return loMask, hiMask, (bits.TrailingZeros64(loEnds) + bits.TrailingZeros64(hiEnds)&int(full)) >> 3
}

// wordEnds sets the top bit of each byte that is not an ASCII letter or digit.
func wordEnds(x uint64) uint64 {
	const each, top = 0x0101010101010101, 0x8080808080808080
	low := x &^ top
	lower := low | 0x20*each
	letter := (lower + (0x80-'a')*each) &^ (lower + (0x7f-'z')*each)
	digit := (low + (0x80-'0')*each) &^ (low + (0x7f-'9')*each)
	return (^(letter | digit) | x) & top
}

// plainRune maps typographic spaces, quotes, dashes, bullets and stops to the ASCII that acts alike.
func plainRune(r rune) rune {
	switch r {
	case '‘', '’', 'ʼ', '´':
		return '\''
	case '“', '”', '„', '«', '»', '®', '™', utf8.RuneError:
		return ' '
	case '‐', '‑', '‒', '–', '−':
		return '-'
	case '—', '•', '·', '◦', '▪', '●', '‣', '\uf0b7':
		return '*'
	case '。', '…', '।', '۔':
		return '.'
	case '、', '،':
		return ','
	case '\u0085', '\u2028', '\u2029':
		return '\n'
	}
	switch {
	case r < utf8.RuneSelf:
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case unicode.IsSpace(r) || isInvisible(r) || unicode.IsControl(r):
		return ' '
	}
	return r
}

// isInvisible reports a soft hyphen, a joiner or the like, which does not part a word.
func isInvisible(r rune) bool {
	return r == '\u00ad' || '\u200b' <= r && r <= '\u200f' || r == '\u2060' || r == '\ufeff' || r == '\ufe0f'
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlphanumeric(byte(r))
	}
	return r != 'ʼ' && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !standsAlone(r)
}

// standsAlone reports a letter of a script that is written without spaces. Each is a token.
func standsAlone(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func appendFolded(word []byte, r rune) []byte {
	switch r = unicode.ToLower(r); r {
	case 'ß':
		return append(word, "ss"...)
	case 'ς':
		r = 'σ'
	}
	return utf8.AppendRune(word, r)
}

func startsUpper(word []byte) bool {
	r, _ := utf8.DecodeRune(word)
	return unicode.IsUpper(r)
}

func startsLower(word []byte) bool {
	r, _ := utf8.DecodeRune(word)
	return unicode.IsLower(r)
}

// inCapitals reports a word that has capitals and no small letter but for a final s: "TIAs".
func inCapitals(word []byte) bool {
	capitals := 0
	for i := 0; i < len(word); {
		r, size := utf8.DecodeRune(word[i:])
		if i += size; unicode.IsUpper(r) {
			capitals++
		} else if unicode.IsLower(r) {
			return r == 's' && i == len(word) && capitals > 0 && i > 2
		}
	}
	return capitals > 0
}
