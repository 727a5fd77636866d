package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

func Example() {
	c, err := client.New(client.DefaultAddress)
	if err != nil {
		log.Print(err)
		return
	}
	defer c.Close()
	prediction, err := c.ScorePatient(context.Background(), "ra-screen", &accrualv1.Patient{
		Id: "007", BirthDate: "1961-04-02", Sex: "female",
		Events: []*accrualv1.Event{
			{System: "icd10", Code: "M05.79", Date: "2025-11-03"},
			{System: "rxnorm", Code: "6851", Date: "2025-03-01", Ongoing: true},
		},
	}, nil)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(prediction.GetScore(), prediction.GetDecision())
}

func ExampleNewTable() {
	table, _ := client.NewTable([]string{"age", "female"}, []float32{61, 1, 47, 0, 70, 1})
	fmt.Println(table.GetRows(), "rows in", len(table.GetFloat32()), "bytes")
	_, err := client.NewTable([]string{"age", "female"}, []float64{61, 1, 47})
	fmt.Println(err)
	// Output:
	// 3 rows in 24 bytes
	// 3 values do not make whole rows of 2 columns
}
