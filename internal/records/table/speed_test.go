package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/records/table"
)

func BenchmarkRows(b *testing.B) {
	sentence := "She denies fever, cough or asthma, but has psoriasis. "
	for _, c := range [][2]string{
		{"plain", "p%d,icd10,M05.9,2024-01-15\n"},
		{"timestamp", "p%d,icd10,M05.9,2024-01-15 10:30:00\n"},
		{"quoted", `"p%d","icd10","M05.9","2024-01-15"` + "\n"},
		{"note", `p%d,note,"` + strings.Repeat(strings.Repeat(sentence, 4)+"\n\"\"Well\"\" ", 10) + `",2024-01-15` + "\n"},
		{"bare note", "p%d,note," + strings.Repeat(strings.ReplaceAll(sentence, ",", ""), 40) + ",2024-01-15\n"},
	} {
		data, rows := []byte("id,system,code,date\n"), 0
		for ; len(data) < 32<<20; rows++ {
			data = fmt.Appendf(data, c[1], 100000+rows*7919%900000)
		}
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				r, err := table.Open(table.Bytes("t", data), table.Options{}, []string{"id"})
				if err != nil {
					b.Fatal(err)
				}
				for r.Next() {
					if day, _ := r.Date(3); day == 0 || len(r.Cell(0))+len(r.Cell(1))+len(r.Cell(2)) == 0 {
						b.Fatal("an empty row")
					}
				}
				r.Close()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
