package table_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/accrual/accrual/internal/records/table"
)

func source(text string) table.Source {
	return table.Source{Name: "t.csv", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

// read gives the columns id, day and x of every row, or the error.
func read(s table.Source, o table.Options) string {
	r, err := table.Open(s, o, []string{"id", "day", "x"})
	if err != nil {
		return err.Error()
	}
	defer r.Close()
	c, err := r.Columns("id", "day", "x")
	if err != nil {
		return err.Error()
	}
	r.Dates(c[1])
	r.Numbers(c[2])
	var rows []string
	for r.Next() {
		day, err := r.Date(c[1])
		if err != nil {
			return err.Error()
		}
		x, err := r.Number(c[2])
		if err != nil {
			return err.Error()
		}
		rows = append(rows, fmt.Sprintf("%s %s %v", r.Cell(c[0]), day, x))
	}
	if r.Err() != nil {
		return r.Err().Error()
	}
	return strings.Join(rows, "; ")
}

const clean = "id,day,x\n007,2019-03-04,1234.5\nZoë,2019-12-25,\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean": clean, "semicolons": replace(",", ";"), "tabs": replace(",", "\t"), "bars": replace(",", "|"),
		"CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "no last line end": strings.TrimSuffix(clean, "\n"),
		"BOM": "\ufeff" + clean, "UTF-16": wide, "sep line": "sep=~\r\n" + replace(",", "~"),
		"spaces": replace(",", " ,\u00a0"), "header case": replace("id,day,x", "ID ,Day,X"), "last column empty": replace("\n", ",\n"),
		"empty rows": "\n" + replace("5\n", "5\n\n,,\n  \n") + ",,\n\n",
		"titles":     "# Exported 2024; by hand, twice\nReport for cardiology, ward 3, 2024, final,\nid\n\n" + clean,
		"quotes":     "\"id\",\"note\",\"day\",\"x\"\n\"007\", \"a \"\"b\"\",\nc\" ,\"2019-03-04\",\"1,234.5\"\nZoë,5\" needle,2019-12-25,\"\"",
		"German":     "id;day;x\n007;04.03.2019;1.234,5\nZoë;25.12.2019;NULL\n",
		"American":   "id,day,x\n007,3/4/2019 12:00:00 AM,1.2345E+03\nZoë,12/25/2019,#N/A\n",
		"index":      ",x,day,id\n0,1 234.5,2019-03-04,007\n1,NA,2019-12-25,Zoë\n",
	} {
		if got := read(source(text), table.Options{}); got != "007 2019-03-04 1234.5; Zoë 2019-12-25 NaN" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestConventionsAndFaults(t *testing.T) {
	for _, c := range []struct {
		text    string
		options table.Options
		want    string
	}{
		{"id,day\na,03/04/2019\n", table.Options{}, `t.csv:2: column "day": "03/04/2019" can be read as 2019-04-03 or as 2019-03-04, and no row settles which: pass --date-order dmy or --date-order mdy`},
		{"id,day\na,03/04/2019\n", table.Options{DateOrder: "mdy"}, "a 2019-03-04"},
		{"id,day\na,03/03/2019\n", table.Options{}, "a 2019-03-03"},
		{"id,day\na,13/04/2019\n", table.Options{DateOrder: "mdy"}, `t.csv:2: column "day": "13/04/2019" does not fit --date-order mdy`},
		{"id,day\na,13/04/2019\nb,04/13/2019\n", table.Options{}, `t.csv:3: column "day": "04/13/2019" fits only --date-order mdy, but line 2 fits only dmy`},
		{"id,day\na,0000-00-00\n", table.Options{}, "a  NaN"},
		{"id;x\na;1.234\n", table.Options{}, `t.csv:2: column "x": "1.234" can be read as 1.234 or as 1234, and no row settles which: pass --decimal point`},
		{"id;x\na;1.234\n", table.Options{Decimal: "comma"}, "a  1234"},
		{"id;x\na;1.234\nb;0,5\n", table.Options{}, "a  1234; b  0.5"},
		{"id;x\na;1.234\nb;0.125\n", table.Options{}, "a  1.234; b  0.125"},
		{"id,x\na,1.234\n", table.Options{}, "a  1.234"},
		{"id,x\na,\"1,234\"\n", table.Options{}, `t.csv:2: column "x": "1,234" can be read as 1234 or as 1.234`},
		{"id;x\na;1.5\nb;1,5\n", table.Options{}, `t.csv:3: column "x": "1,5" fits only --decimal comma, but line 2`},
		{"id,x\na,TRUE\nb,−2\nc,+.5\n", table.Options{}, "a  1; b  -2; c  0.5"},
		{"id,x\na,inf\n", table.Options{}, `t.csv:2: column "x": "inf" is not a finite number`},
		{"id,x\n\"a\nb\",1.5\n\nc,1e999\n", table.Options{}, `t.csv:5: column "x": "1e999" is not a finite number`},
		{"id,x\na,12 5\n", table.Options{}, `t.csv:2: column "x": "12 5" is not`},
		{"id,day,x\na,2019-03-04,1\nb,2019-0", table.Options{}, "t.csv:3: the row has 2 of the header's 3 columns"},
		{"id,x\na,1,5\n", table.Options{}, "t.csv:2: the row has 3 columns, but the header names 2"},
		{"id,x,\na,1,5\n", table.Options{}, "t.csv:2: the row has 3 columns, but the header names 2"},
		{"id,x\n\"a,1\nb,2\n", table.Options{}, "t.csv:2: a quote is never closed"},
		{"id,x\n\"a\"b,1\n", table.Options{}, "t.csv:2: text follows a closing quote"},
		{"id,x,X\n", table.Options{}, ""},
		{"id,x,x\n", table.Options{}, `t.csv:1: more than one column is called "x"`},
		{"id\nZo\xeb\n", table.Options{}, "t.csv:2: the text is not UTF-8"},
		{"id\nZo\xeb\n", table.Options{Encoding: "windows-1252"}, "Zoë"},
		{"i\x00d\x00\n\x00", table.Options{}, "t.csv:1: the row holds a NUL byte"},
		{"id\n", table.Options{Encoding: "klingon"}, `--encoding "klingon" is not known`},
		{"id\n", table.Options{DateOrder: "ymd"}, "--date-order must be dmy or mdy"},
		{"\n\n", table.Options{}, "t.csv is empty"},
		{"PK\x03\x04", table.Options{}, "t.csv: the workbook is damaged"},
		{"id\n\"" + strings.Repeat("a\n", table.MaxRowBytes/2), table.Options{}, "t.csv:2: the row is longer than 16 MiB"},
		{"id\na" + strings.Repeat(",", table.MaxColumns+1), table.Options{}, "t.csv:2: the row has more than 100000 columns"},
	} {
		if got := read(source(c.text), c.options); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.60q\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestADistantRowSettlesTheOrder(t *testing.T) {
	text := "Title\nid,day\n" + strings.Repeat("a,03/04/2019\n", 100_000) + "b,13/04/2019\n"
	if got := read(source(text), table.Options{}); !strings.HasPrefix(got, "a 2019-04-03") {
		t.Errorf("file: %.200s", got)
	}
	pipe := source(text)
	pipe.Pipe = true
	if got := read(pipe, table.Options{}); !strings.Contains(got, "--date-order") {
		t.Errorf("a pipe cannot look that far, but gave %.200s", got)
	}
}

func cells(text string) ([][]string, error) {
	r, err := table.Open(source(text), table.Options{}, []string{"id", "a", "b"})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var rows [][]string
	for r.Next() {
		var row []string
		for i, name := range r.Header {
			if name != "" {
				row = append(row, string(r.Cell(i)))
			}
		}
		rows = append(rows, row)
	}
	return rows, r.Err()
}

// The rows span several buffers, so that each kind of byte meets a buffer's end.
func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alphabet := []rune("abc0123456789.-é!# ,;\"\n")
	for round := range 8 {
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t|"[round%4]), round >= 4
		rows := [][]string{{"id", "a", "b"}}
		for i := range 30_000 {
			row := []string{strconv.Itoa(i), "", ""}
			for range random.IntN(40) {
				c := alphabet[random.IntN(len(alphabet)-i%2*8)]
				if c != '\n' || !w.UseCRLF {
					row[1+random.IntN(2)] += string(c)
				}
			}
			rows = append(rows, []string{row[0], strings.TrimSpace(row[1]), strings.TrimSpace(row[2])})
		}
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if got, err := cells(text.String()); err != nil || !slices.EqualFunc(got, rows[1:], slices.Equal) {
			t.Fatalf("round %d: %d rows differ from those written; error %v", round, len(got), err)
		}
	}
}

func TestLinesWithinQuotesCount(t *testing.T) {
	got := read(source("id,day,x\n\"a\r\nb\rc\n\"\"\",\"\",\"1\"\r\n\"d\",\"2019-03-04\",\"z\"\n"), table.Options{})
	if !strings.HasPrefix(got, `t.csv:6: column "x": "z"`) {
		t.Errorf("got %s", got)
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	texts := []string{"0.5", "9007199254740993", "18446744073709551617", "0.00000000000000000001", "-0"}
	for range 50_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(24)-8)
		texts = append(texts, strconv.FormatFloat(v, "fge"[random.IntN(3)], random.IntN(21)-1, 64))
	}
	for _, mark := range []string{".", ","} {
		r, err := table.Open(source("x;y\n"+strings.ReplaceAll(strings.Join(texts, ";\n"), ".", mark)+";"), table.Options{}, []string{"x"})
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			want, _ := strconv.ParseFloat(text, 64)
			if !r.Next() {
				t.Fatal(r.Err())
			}
			if got, err := r.Number(0); err != nil || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s with mark %s gave %v, %v", text, mark, got, err)
			}
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add(clean)
	f.Add("sep=;\r\nTitle\r\nid;day;x\r\n\"a\"\"\n\";3/4/2019;1.234\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		read(source(text), table.Options{})
		// What both this reader and the standard one accept, they read alike.
		text = "sep=,\nid,a,b\n" + text
		want, err := csv.NewReader(strings.NewReader(text[6:])).ReadAll()
		got, ourErr := cells(text)
		if err != nil || ourErr != nil || strings.Contains(text, "\r") {
			return
		}
		for _, row := range want {
			for i := range row {
				row[i] = strings.TrimSpace(row[i])
			}
		}
		want = slices.DeleteFunc(want[1:], func(row []string) bool { return strings.Join(row, "") == "" })
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, s := range []string{"1.5", "-1,234.5e3", "1 000", "NA", "1e1_0", "0x10"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := table.ParseNumber(text)
		if want, err := strconv.ParseFloat(text, 64); ok && (math.IsInf(got, 0) || err == nil && got != want && !math.IsNaN(want)) {
			t.Fatalf("%q gave %v", text, got)
		}
		if !ok || strings.ContainsAny(text, "\r\n") {
			return
		}
		if row := read(source("id;x\na;"+text), table.Options{Decimal: "point"}); row != fmt.Sprint("a  ", got) {
			t.Fatalf("%q is %v alone, but in a table %s", text, got, row)
		}
	})
}

func TestQuotesInUnquotedTSVDoNotJoinRows(t *testing.T) {
	const joined = "t.csv:2: a quote opens a cell that takes in what looks like further rows"
	for text, want := range map[string]string{
		"id\tx\tnote\n1\t2\t\"I feel bad\n2\t3\theight 70\"\n":       joined,
		"id\tnote\tx\r\n1\t\"I feel bad\t2\r\n2\theight 70\"\t3\r\n": joined,
		"id\tx\tnote\n1\t2\t\"one\n\ttwo\"\n":                        "1  2",
		"note\tid\tx\n\"one\ntwo\"\t1\t2\n":                          "1  2",
		"id,x,note\n1,2,\"one\n2,3,two\"\n":                          "1  2",
	} {
		if got := read(source(text), table.Options{}); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
