package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/records/table/xlsx"
)

func (in *input) workbook() (*xlsx.Workbook, error) {
	data, size, err := in.random()
	if err != nil {
		return nil, err
	}
	return xlsx.Open(data, size)
}

func sheetName(file, sheet string) string { return file + "[" + sheet + "]" }

// openSheets lists a workbook's sheets as a folder's tables.
func openSheets(path string) (*Folder, error) {
	file := File(path)
	notFolder := fmt.Errorf("%s is neither a folder nor an .xlsx workbook", path)
	if file.Pipe {
		return nil, notFolder
	}
	in, err := openInput(file, nil)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if in.format != workbookFormat {
		return nil, notFolder
	}
	book, err := in.workbook()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &Folder{path: path}
	for _, sheet := range book.Sheets {
		// A sheet is often named for the file that it was imported from.
		name, _ := stem(strings.TrimSpace(sheet.Name))
		source := Source{Name: sheetName(path, sheet.Name), Open: file.Open, sheet: sheet.Name}
		f.entries = append(f.entries, numbered(name, sheet.Name, source))
	}
	return f, nil
}

// sheetHeader is the likeliest header of a sheet.
type sheetHeader struct {
	sheet        xlsx.Sheet
	cells        [][]byte
	line, titles int
	score        []int
}

func (r *Reader) openWorkbook(expected []string) error {
	book, err := r.input.workbook()
	var header sheetHeader
	if err == nil {
		header, err = chooseSheet(book, r.source.sheet, expected)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.source.Name, err)
	}
	if header.cells == nil {
		return r.errEmpty()
	}
	if r.source.sheet == "" {
		r.source.Name = sheetName(r.source.Name, header.sheet.Name)
	}
	r.layout = layout{lines: header.line - 1, titles: header.titles}
	r.setHeader(header.cells)
	r.restart = func() (typedRows, error) {
		rows, err := book.Rows(header.sheet)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.source.Name, err)
		}
		for rows.Next() {
			if rows.Line() >= header.line {
				break
			}
		}
		return sheetRows{rows, len(header.cells)}, nil
	}
	r.typed, err = r.restart()
	return err
}

// chooseSheet finds the header of the sheet with this name. With no name, it
// takes the visible sheet whose header has the most expected names.
func chooseSheet(book *xlsx.Workbook, name string, expected []string) (best sheetHeader, err error) {
	keys, rival := keysOf(expected), ""
	for _, sheet := range book.Sheets {
		if name == "" && sheet.Hidden || name != "" && sheet.Name != name {
			continue
		}
		switch header, err := findSheetHeader(book, sheet, keys); {
		case err != nil:
			return best, err
		case header.cells == nil:
		case best.cells == nil || header.score[0] > best.score[0]:
			best, rival = header, ""
		case header.score[0] == best.score[0]:
			rival = sheet.Name
		}
	}
	// Where no sheet has an expected name, the caller will say which it needs.
	if rival != "" && (best.score[0] > 0 || len(expected) == 0) {
		return best, fmt.Errorf("the sheets %q and %q could each be the table: keep one, or hide the other", best.sheet.Name, rival)
	}
	return best, nil
}

func findSheetHeader(book *xlsx.Workbook, sheet xlsx.Sheet, keys map[string]bool) (best sheetHeader, err error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return best, err
	}
	for titles := 0; titles < headRows && rows.Next(); titles++ {
		_, width := rows.Span()
		cells := make([][]byte, width)
		for i := range cells {
			cells[i] = bytes.Clone(rows.Peek(i))
		}
		if score := headerScore(cells, keys, titles == 0); slices.Compare(score, best.score) > 0 {
			best = sheetHeader{sheet, cells, rows.Line(), titles, score}
		}
	}
	return best, rows.Err()
}

// sheetRows leaves out the rows that hold only remarks to the right of the table.
type sheetRows struct {
	*xlsx.Rows
	width int
}

func (s sheetRows) Next() bool {
	for s.Rows.Next() {
		if from, _ := s.Span(); from < s.width {
			return true
		}
	}
	return false
}
