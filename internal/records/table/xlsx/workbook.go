// Package xlsx reads a workbook's sheets as text, a row at a time. It writes no
// file, and holds in memory only the text that the sheets share.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// Limits on the parts of a workbook, once unpacked.
const (
	maxSheetBytes  = 4 << 30
	maxSharedBytes = 512 << 20
	// maxItemBytes bounds any other part, and the XML of one row or shared text.
	maxItemBytes = 64 << 20
	// maxRatio bounds how far a part over maxItemBytes may have been compressed.
	maxRatio = 200
)

var (
	errDamaged = errors.New("the workbook is damaged or cut short: copy or save it again")
	errZip     = errors.New("the zip file is not an .xlsx workbook: unpack it, or save the table as .xlsx or CSV")
)

// Workbook is an open workbook.
type Workbook struct {
	// Sheets are the worksheets, in order.
	Sheets []Sheet

	parts                  map[string]*zip.File
	from1904               bool
	stylesPart, sharedPart string
	// styles and shared are loaded with the first sheet.
	loaded bool
	styles []style
	shared sharedTexts
}

// Sheet is a worksheet.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Open lists a workbook's sheets.
func Open(data io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(data, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, errDamaged
	}
	w := &Workbook{parts: map[string]*zip.File{}}
	for _, file := range archive.File {
		w.parts[partKey(file.Name)] = file
	}
	if w.parts["_rels/.rels"] == nil {
		return nil, errZip
	}
	top, err := w.links("")
	if err != nil {
		return nil, err
	}
	main := top.ofType("officeDocument")
	if path.Ext(main) != ".xml" {
		return nil, errZip
	}
	return w, w.readBook(main)
}

func (w *Workbook) readBook(part string) error {
	var book struct {
		Properties struct {
			From1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decode(part, &book); err != nil {
		return err
	}
	if len(book.Sheets) == 0 {
		return errZip
	}
	links, err := w.links(part)
	if err != nil {
		return err
	}
	w.from1904 = book.Properties.From1904 == "1" || book.Properties.From1904 == "true"
	w.stylesPart, w.sharedPart = links.ofType("styles"), links.ofType("sharedStrings")
	for _, sheet := range book.Sheets {
		switch l, ok := links[sheet.ID]; {
		case !ok:
			return errDamaged
		case path.Base(l.Type) == "worksheet":
			w.Sheets = append(w.Sheets, Sheet{sheet.Name, sheet.State != "" && sheet.State != "visible", l.Target})
		}
	}
	return nil
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// links holds a part's relationships by their ids.
type links map[string]link

func (w *Workbook) links(part string) (links, error) {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := w.decode(folder+"_rels/"+name+".rels", &list)
	all := links{}
	for _, l := range list.Links {
		if !path.IsAbs(l.Target) {
			l.Target = path.Join(folder, l.Target)
		}
		all[l.ID] = l
	}
	return all, err
}

func (all links) ofType(name string) (part string) {
	for _, l := range all {
		if path.Base(l.Type) == name {
			part = max(part, l.Target)
		}
	}
	return part
}

// open trusts a part's declared size, because archive/zip reads no further.
func (w *Workbook) open(part string, limit uint64) (io.Reader, error) {
	file := w.parts[partKey(part)]
	if file == nil {
		return nil, errDamaged
	}
	switch size := file.UncompressedSize64; {
	case size > limit:
		return nil, fmt.Errorf("the workbook's part %.60q unpacks to more than %d MiB: save the table as CSV or Parquet", part, limit>>20)
	case size > maxItemBytes && size/maxRatio > file.CompressedSize64:
		return nil, fmt.Errorf("the workbook's part %.60q unpacks to more than %d times its size: save the table as CSV or Parquet", part, maxRatio)
	}
	r, err := file.Open()
	if err != nil {
		return nil, errDamaged
	}
	return r, nil
}

func (w *Workbook) decode(part string, v any) error {
	r, err := w.open(part, maxItemBytes)
	if err != nil {
		return err
	}
	if xml.NewDecoder(r).Decode(v) != nil {
		return errDamaged
	}
	// A part's checksum is tested at its end.
	if _, err := io.Copy(io.Discard, r); err != nil {
		return errDamaged
	}
	return nil
}
