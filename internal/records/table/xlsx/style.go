package xlsx

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accrual/accrual/internal/records/table/cell"
)

// style is what a number format says of a number's meaning.
type style struct {
	date, clock bool
	// digits and decimals are the least that a format such as 00000 or 000.0 shows.
	digits, decimals int
}

func (w *Workbook) readStyles() error {
	if w.stylesPart == "" {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	if err := w.decode(w.stylesPart, &sheet); err != nil {
		return err
	}
	custom := map[int]style{}
	for _, f := range sheet.Formats {
		custom[f.ID] = parseFormat(f.Code)
	}
	w.styles = nil
	for _, f := range sheet.Cells {
		s, ok := custom[f.ID]
		if !ok {
			s = builtInFormat(f.ID)
		}
		w.styles = append(w.styles, s)
	}
	return nil
}

// builtInFormat knows the formats that ECMA-376 numbers, with those of East
// Asian and Thai editions.
func builtInFormat(id int) style {
	between := func(low, high int) bool { return low <= id && id <= high }
	if between(18, 21) || between(32, 33) || id == 45 || id == 47 || between(75, 76) {
		return style{clock: true}
	}
	return style{date: between(14, 22) || between(27, 36) || between(50, 58) || between(71, 77) || id == 81}
}

func parseFormat(code string) style {
	const widest = 40
	code, _, _ = strings.Cut(strings.ToLower(code), ";")
	if whole, fraction, _ := strings.Cut(code, "."); len(whole) > 1 && len(code) <= widest && strings.Trim(whole+fraction, "0") == "" {
		return style{digits: len(whole), decimals: len(fraction)}
	}
	// What is quoted, escaped or in brackets is no part of a date.
	var bare []byte
	for code != "" {
		c := code[0]
		switch code = code[1:]; c {
		case '"':
			_, code, _ = strings.Cut(code, `"`)
		case '\\', '_', '*':
			code = code[min(1, len(code)):]
		case '[':
			var inside string
			// A duration such as [h]:mm stays a number of days.
			if inside, code, _ = strings.Cut(code, "]"); inside != "" && strings.Trim(inside, "hms") == "" {
				return style{}
			}
		default:
			bare = append(bare, c)
		}
	}
	clock := bytes.ContainsAny(bare, "hs")
	if !clock && bytes.ContainsAny(bare, "0#") {
		return style{}
	}
	return style{date: bytes.ContainsAny(bare, "yd") || !clock && bytes.ContainsRune(bare, 'm'), clock: clock}
}

// lastSerial is 1 January 10000.
const lastSerial = 2958466

// appendSerial writes a date or a time of day, which is a number of days.
func (s style) appendSerial(dst []byte, days float64, from1904 bool) []byte {
	const day = 24 * 60 * 60 * 1000
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	// Excel counts a 29 February 1900, which is its day 60.
	switch {
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days >= 60 && days < 61:
		return append(dst, "1900-02-29"...)
	case days >= 1 && days < 60:
		days++
	}
	milliseconds := int64(math.Round(days * day))
	t := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	switch {
	case days >= 0 && days < 1 && (!s.date || !from1904):
		return cell.AppendClock(dst, t)
	case milliseconds%day == 0:
		return cell.AppendDate(dst, t)
	}
	return cell.AppendTime(dst, t)
}

// appendNumber writes the 15 digits that a spreadsheet keeps, beyond which lies
// the noise of its arithmetic. A longer whole number stays as it is stored, so
// that one that has lost digits keeps its exponent and passes for no code.
func (s style) appendNumber(dst []byte, stored string, v float64) []byte {
	if math.Abs(v) >= 1e15 {
		return append(dst, stored...)
	}
	if len(stored) > 15 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 14, 64), 64)
	}
	from := len(dst)
	dst = cell.AppendFloat(dst, v, 64)
	if s.digits == 0 || v < 0 || bytes.ContainsRune(dst[from:], 'e') {
		return dst
	}
	whole, fraction, pointed := bytes.Cut(dst[from:], []byte("."))
	if !pointed && s.decimals > 0 {
		dst = append(dst, '.')
	}
	dst = append(dst, zeros(s.decimals-len(fraction))...)
	return slices.Insert(dst, from, zeros(s.digits-len(whole))...)
}

func zeros(n int) []byte { return bytes.Repeat([]byte("0"), max(n, 0)) }
