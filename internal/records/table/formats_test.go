package table_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/table"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(data)
	w.Close()
	return b.Bytes()
}

// dump gives the cells of these columns, or of all, and then any error.
func dump(s table.Source, names ...string) string {
	r, err := table.Open(s, table.Options{}, names)
	if err != nil {
		return err.Error()
	}
	defer r.Close()
	columns, err := r.Columns(names...)
	if err != nil {
		return err.Error()
	}
	if len(names) == 0 {
		columns = r.Unused()
	}
	var rows []string
	for len(rows) < 1000 && r.Next() {
		var row []string
		for _, c := range columns {
			row = append(row, string(r.Cell(c)))
		}
		rows = append(rows, strings.Join(row, ","))
	}
	if r.Err() != nil {
		rows = append(rows, r.Err().Error())
	}
	return strings.Join(rows, "|")
}

func TestParquetTypes(t *testing.T) {
	for column, want := range map[string]string{
		"int64": "-5779522865065417426||9223372036854775807", "uint64": "7||18446744073709551615", "uint32": "7||4294967295", "int8": "7||-128",
		"double": "123||1.234", "odd": "||+Inf", "float": "714.3||123456792", "bool": "true||false",
		"text": "007||Zoë\nsaid", "category": "icd10||ops", "nothing": "||",
		"date": "2019-03-04||1931-12-31", "time": "10:30:05.25||00:00:00",
		"ms": "2019-03-04 10:30:05.25||1931-12-31 23:59:59", "ns": "2019-03-04 10:30:05.25||1931-12-31 23:59:59",
		"us":    "2019-03-04 10:30:05.25||2999-01-01 00:00:00",
		"zoned": "2019-07-01 00:00:00||2019-01-01 00:00:00", "offset": "2019-06-30 17:00:00||2018-12-31 18:00:00",
		"small": "1.234||-0.05", "wide": "12345678901234567890100||0",
		"uuid":   "00000000-0000-0000-0000-0000000000ff||ffffffff-ffff-ffff-ffff-ffffffffffff",
		"binary": `ok||t:3: column "binary": the text is not UTF-8: export the column as a string`,
		"list":   `t: column "list" is a list, map or struct: export it as one value in each row`,
		"struct": `t: column "struct" is a list, map or struct: export it as one value in each row`,
	} {
		for _, file := range []string{"types.parquet", "types-old.parquet"} {
			if got := dump(table.Bytes("t", fixture(t, file)), column); got != want {
				t.Errorf("%s, %s: got %q, want %q", file, column, got, want)
			}
		}
	}
}

func TestTypedCellsIgnoreTheConventions(t *testing.T) {
	r, err := table.Open(table.Bytes("t", fixture(t, "types.parquet")), table.Options{Decimal: "comma", DateOrder: "dmy"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	c, _ := r.Columns("small", "ms", "odd")
	if unused := r.Names(r.Unused()); slices.Contains(unused, "list") || !slices.Contains(unused, "text") {
		t.Errorf("unused: %v", unused)
	}
	r.Next()
	x, _ := r.Number(c[0])
	day, _ := r.Date(c[1])
	if clock := dates.Clock(r.Cell(c[1])); x != 1.234 || day != dates.Of(2019, 3, 4) || clock != 10*3600+30*60+5 {
		t.Errorf("got %v, %v and %d", x, day, clock)
	}
	r.Next()
	r.Next()
	if _, err := r.Number(c[2]); err == nil || !strings.HasPrefix(err.Error(), `t:3: column "odd": "+Inf" is not a finite`) {
		t.Errorf("got %v", err)
	}
}

func TestParquetLayouts(t *testing.T) {
	var rows []string
	for i := range 300 {
		code, x := fmt.Sprintf("M%02d", i%11), fmt.Sprint(float64(i)/4)
		if i%7 == 0 {
			code = ""
		}
		if i < 140 {
			x = ""
		}
		rows = append(rows, fmt.Sprintf("p%d,%s,%d,%s,%t", i/3, code, i*i-500, x, i%50 < 21))
	}
	for _, codec := range []string{"snappy", "gzip", "brotli", "lz4", "zstd", "none"} {
		if got := dump(table.File("testdata/rows-" + codec + ".parquet")); got != strings.Join(rows, "|") {
			t.Errorf("%s: got %.200s … %s", codec, got, got[max(0, len(got)-200):])
		}
	}
}

func TestParquetReadsAColumnOnlyWhenItIsUsed(t *testing.T) {
	data := fixture(t, "rows-snappy.parquet")
	// The first page is the dictionary of id, and has a checksum.
	data[60] ^= 1
	if got := dump(table.Bytes("t", data), "id"); !strings.HasPrefix(got, `t:1: column "id": the Parquet file is damaged`) {
		t.Errorf("got %.100s", got)
	}
	r, err := table.Open(table.Bytes("t", data), table.Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for range 291 {
		r.Next()
	}
	if got := string(r.Cell(2)); got != "83600" || r.Err() != nil {
		t.Errorf("got %q and %v", got, r.Err())
	}
}

const bookRows = "007 2019-03-04 1.234; 123 2019-03-04 0.8; Zoë 2019-04-03 1234; 038.9 2019-04-13 0.5; true  NaN"

func TestEveryFormatGzippedOrPiped(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	const texts = "a 2019-04-03 1234; b 2019-04-13 0.5"
	for want, files := range map[string][][]byte{
		texts:    {fixture(t, "texts.parquet"), []byte("id;day;x\na;03/04/2019;1.234\nb;13/04/2019;0,5\n")},
		bookRows: {fixture(t, "book-1900.xlsx"), fixture(t, "book-1904.xlsx")},
	} {
		for i, file := range files {
			for _, data := range [][]byte{file, gzipped(file)} {
				for _, pipe := range []bool{false, true} {
					s, total := table.Bytes("t", data), int64(0)
					s.Pipe = pipe
					got := read(s, table.Options{Progress: func(n int64) {
						total += n
						if left, _ := os.ReadDir(temporary); len(left) > 0 && runtime.GOOS != "windows" {
							t.Errorf("a temporary file has the name %s", left[0].Name())
						}
					}})
					if got != want || total != int64(len(data)) {
						t.Errorf("file %d, pipe %t: got %q after %d of %d bytes, want %q", i, pipe, got, total, len(data), want)
					}
				}
			}
		}
	}
}

func TestSheets(t *testing.T) {
	book := table.Bytes("b.xlsx", fixture(t, "book-1900.xlsx"))
	for column, want := range map[string]string{
		"day":  "2019-03-04|2019-03-04 10:30:05.25|03/04/2019|13/04/2019|",
		"sum":  "|b.xlsx[Patients]:4: column 4 holds a formula whose result was never saved",
		"code": `b.xlsx: the sheets "events_2" and "events_1" could each be the table`,
	} {
		if got := dump(book, column); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", column, got, want)
		}
	}
	folder, err := table.OpenFolder("testdata/book-1900.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(folder.Names(), ","); got != "events,old,patients,read me" {
		t.Errorf("names: %s", got)
	}
	parts, err := folder.Find("Events")
	if err != nil || len(parts) != 2 || dump(parts[0])+dump(parts[1]) != "M01M02" || parts[0].Name != "testdata/book-1900.xlsx[events_1]" {
		t.Errorf("got %v and %v", parts, err)
	}
}

// workbook is the least that holds these rows. Style n has the nth format.
func workbook(rows, shared string, formats ...string) []byte {
	var codes, styles string
	for i, code := range formats {
		codes += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode='%s'/>`, 164+i, code)
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	return zipped(
		"_rels/.rels", `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="/xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml", `<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Type="x/worksheet" Target="s.xml"/>`+
			`<Relationship Id="b" Type="x/styles" Target="f.xml"/><Relationship Id="c" Type="x/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/f.xml", "<styleSheet><numFmts>"+codes+"</numFmts><cellXfs>"+styles+"</cellXfs></styleSheet>",
		"xl/t.xml", "<sst>"+shared+"</sst>",
		"xl/s.xml", `<worksheet><sheetData><row><c t="str"><v>x</v></c></row>`+rows+"</sheetData></worksheet>")
}

func zipped(namesAndTexts ...string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(namesAndTexts, 2) {
		part, _ := w.Create(pair[0])
		_, _ = io.WriteString(part, pair[1])
	}
	w.Close()
	return b.Bytes()
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "0.30000000000000004", "0.3"}, {"General", "714.29999999999995", "714.3"}, {"0", "2.75", "2.75"},
		{"General", "1.23E+5", "123000"}, {"General", "12345678901234567", "12345678901234567"},
		{"General", "1.2345678901234501E+18", "1.2345678901234501E+18"}, {"0.00E+00", "5", "5"},
		{"00000", "42", "00042"}, {"00", "123.5", "123.5"}, {"000.00", "38", "038.00"}, {"0.00", "7", "7"},
		{`0 "mg/dy"`, "5", "5"}, {`[Red]0\d`, "5", "5"}, {"[h]:mm", "1.5", "1.5"}, {"h:mm AM/PM", "0.75", "18:00:00"},
		{"yyyy-mm-dd", "1", "1900-01-01"}, {"yyyy-mm-dd", "59", "1900-02-28"}, {"yyyy-mm-dd", "61", "1900-03-01"},
		{"mmm", "43528", "2019-03-04"}, {"d/m/yy h:mm", "43528.999999999993", "2019-03-05"}, {"h:mm", "43528.5", "2019-03-04 12:00:00"},
	} {
		if got := dump(table.Bytes("t", workbook("<row><c><v>"+c[1]+"</v></c></row>", "", c[0])), "x"); got != c[2] {
			t.Errorf("%s as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestTextsOfASheet(t *testing.T) {
	book := workbook(`<row><c t="s"><v>0</v></c></row><row><x:c t="inlineStr"><x:is><x:t>a &amp; _x005F_x000D_</x:t></x:is></x:c></row>`+
		`<row><c t="str"><f>A1</f><v>sum</v></c></row><row><c t="d"><v>2019-03-04T10:30:00</v></c></row>`,
		"<si><r><t>No </t></r>\n<r><t>fever_x000D_\n_xD83D__xDE00_</t></r><rPh><t>guide</t></rPh></si>")
	if got, want := dump(table.Bytes("t", book), "x"), "No fever\r\n😀|a & _x000D_|sum|2019-03-04T10:30:00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	parquet, book, packed := fixture(t, "texts.parquet"), fixture(t, "book-1900.xlsx"), gzipped([]byte(clean))
	for _, c := range []struct {
		data []byte
		want string
	}{
		{parquet[:len(parquet)-1], "t: the Parquet file is cut short"},
		{[]byte("PARE\x10\x00\x00\x00PARE"), "t: the Parquet file is encrypted"},
		{book[:len(book)/2], "t: the workbook is damaged or cut short"},
		{packed[:len(packed)-3], "t: the compressed file is cut short"},
		{packed[:5], "t: the compressed file is cut short"},
		{gzipped(packed), "t: the file is compressed"},
		{[]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "t: the workbook is an old .xls file, or has a password"},
		{zipped("a.csv", clean), "t: the zip file is not an .xlsx workbook"},
		{workbook(strings.Repeat(" ", 65<<20), ""), "more than 200 times its size"},
		{workbook("<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 17)+"</row>", "<si><t>"+strings.Repeat("a", 1<<20)+"</t></si>"), "the row is longer than 16 MiB"},
		{workbook(`<row><c t="s"><v>1</v></c></row>`, "<si/>"), "damaged"},
		{workbook(`<row><c r="ZZZZ2"><v>1</v></c></row>`, ""), "damaged"},
	} {
		if got := dump(table.Bytes("t", c.data), "x"); !strings.Contains(got, c.want) {
			t.Errorf("got %.200q, want %q", got, c.want)
		}
	}
	if got := dump(source("PAR1\tx\n1\t2\n")); got != "1,2" {
		t.Errorf("a header that begins as Parquet does: %q", got)
	}
}

func parquetFixtures(t testing.TB) (all [][]byte) {
	paths, _ := filepath.Glob("testdata/*.parquet")
	for _, path := range paths {
		all = append(all, fixture(t, filepath.Base(path)))
	}
	return all
}

func TestDamagedParquetTakesLittleMemory(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	var before, after runtime.MemStats
	for _, file := range parquetFixtures(t) {
		for range 200 {
			data := bytes.Clone(file)
			damage := [][]byte{{byte(random.Uint32())}, {0xfe, 0xff, 0xff, 0xff, 0x07}}[random.IntN(2)]
			copy(data[5+random.IntN(len(data)-5):], damage)
			runtime.ReadMemStats(&before)
			if strings.Contains(dump(table.Bytes("t", data)), "damaged") {
				refused++
			}
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
				t.Fatalf("took %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
			}
		}
	}
	if refused < 500 {
		t.Errorf("only %d files were refused", refused)
	}
}

func FuzzParquet(f *testing.F) {
	for _, data := range parquetFixtures(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if plain, packed := dump(table.Bytes("t", data)), dump(table.Bytes("t", gzipped(data))); plain != packed && bytes.HasPrefix(data, []byte("PAR1")) {
			t.Errorf("got %q, but %q when gzipped", plain, packed)
		}
	})
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="3"><c r="A3" s="0"><v>43528.5</v></c><c t="s"><v>0</v></c></row>`, "<si><t>a_x000D_b</t></si>", `[$-407]d\.m "x" h`)
	f.Add(`<row><c><f>1</f><v>38.9</v></c></row>`, "", "000.00")
	f.Fuzz(func(t *testing.T, rows, shared, format string) {
		if got := dump(table.Bytes("t", workbook(rows, shared, format)), "x"); got != strings.ToValidUTF8(got, "") {
			t.Errorf("got %q", got)
		}
	})
}
