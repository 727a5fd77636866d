package sitetables_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/sitetables"
)

type files = map[string]string

const (
	header  = "study,site,opened,months,enrolled\n"
	history = header + "A,007,2019-01-01,12,5\nA,Leeds,2019-01-01,12,9\nB,007,2020-06-01,6,2\n"
	claims  = "patient_id,site,date,system,code,age\n"
)

func mustRead(t *testing.T, f files, o sitetables.Options, warnings ...string) *sitetables.Sites {
	t.Helper()
	sites, err := read(t, f, o)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(sites.Account.Warnings(), "\n")
	for _, want := range warnings {
		if !strings.Contains(got, want) {
			t.Errorf("no warning says %q in\n%s", want, got)
		}
	}
	return sites
}

func show(sites []*accrualv1.Site) string {
	var lines []string
	for _, m := range sites {
		lines = append(lines, strings.ReplaceAll(fmt.Sprint(m.GetId(), " ", m.GetCovariates(), m.GetAttributes()), "map", ""))
	}
	return strings.Join(lines, "; ")
}

func TestColumns(t *testing.T) {
	f := files{
		"history.csv": "Study;Site;Opened;Months;Enrolled;Country;screened;Start-up days;once\n" +
			"A;a;2019-01-01;1,5;5;UK;9;30,5;1\nA;b;2019-01-01;12;9;NA;12;;2\nB;a;2020-06-01;6;2;UK;4;10;\nB;c;2022-01-01;6;2;FR;4;10;3\n",
		"sites.csv": "site,name,beds,postcode,start_up_days,staff\na,St Anne,300,01234,99,4\nb,,,20000,7,5O\nd,,80,,,6\n",
		"plan.csv":  "site,opened,months,start up days,enrolled\nd,2021-01-01,6,1,3\nc,2021-01-01,6,2,3\nb,2021,6,,3\n",
	}
	sites := mustRead(t, f, sitetables.Options{}, `took "country" from each site's earlier rows`, `left out the history's "screened", "once"`,
		`sites.csv:3: took column "staff" as text`, `ignored 1 column: "enrolled"`, "1 row of plan with only a month or year")
	want := "d [beds:80 start_up_days:1] [country: postcode: staff:6]; c [beds:NaN start_up_days:2] [country: postcode: staff:]; " +
		"b [beds:NaN start_up_days:7] [country:NA postcode:20000 staff:5O]"
	if got := show(sites.Plan); got != want || sites.Plan[0].Enrolled != nil {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := show(sites.Past[:1]); got != "a [beds:300 start_up_days:30.5] [country:UK postcode:01234 staff:4]" || sites.Past[0].GetMonths() != 1.5 || sites.Names["a"] != "St Anne" {
		t.Errorf("got %s in %v, and the names %v", got, sites.Past[0], sites.Names)
	}
	f["plan.csv"] = "site,opened,enrolled\na,2021-01-01,3\nb,2021-01-01,\n"
	if plan := mustRead(t, f, sitetables.Options{Forecast: true}, "took 2 sites with no months to stay open").Plan; plan[0].Months != nil || plan[0].GetEnrolled() != 3 || plan[1].Enrolled != nil {
		t.Errorf("got %v", plan)
	}
	delete(f, "plan.csv")
	if sites := mustRead(t, f, sitetables.Options{}, `learned from "screened", "start_up_days", "once", which may be an outcome`); sites.Plan != nil || sites.Past[0].GetCovariates()["screened"] != 9 {
		t.Errorf("without a plan, got %s", show(sites.Past))
	}
}

func TestBenchmarks(t *testing.T) {
	f := files{
		"history.csv": header + "A,s,2010,1,1\nB,s,2011,1,1\nC,s,2012,1,1\nD,s,2013,1,1\nE,s,2014,1,1\n",
		"studies.csv": "study,indication,phase\nA,IBD,III\nB,ibd; Myeloma,Phase 2/Phase 3\nC,IBD,IIb\nD,myeloma,PHASE3\nP,Myeloma,3.0\n",
		"plan.csv":    "study,site,opened,months\nP,s,2020-01-01,6\n",
	}
	for _, c := range [][3]string{
		{"", "", "BD"}, {"all", "all", "ABCDE"}, {"ibd", "", "AB"}, {"IBD", "2", "BC"}, {"all", "phase 2B", "C"},
		{"asthma", "", `choose a benchmark indication from "IBD", "ibd; Myeloma", "myeloma", or all`},
		{"ibd", "4", `no study has indication "ibd" and phase "4"`},
	} {
		sites, err := read(t, f, sitetables.Options{Indications: strings.Fields(c[0]), Phases: slices.DeleteFunc([]string{c[1]}, func(s string) bool { return s == "" })})
		if err != nil {
			if len(c[2]) < 6 || !strings.Contains(err.Error(), c[2]) || sites.Account == nil {
				t.Errorf("%q: got %v", c, err)
			}
			continue
		}
		past, earlier := "", ""
		for i, m := range sites.Past {
			past, earlier = past+m.GetStudy(), earlier+sites.Plan[0].GetHistory()[i].GetStudy()
		}
		if past != c[2] || earlier != past || len(sites.Plan[0].GetHistory()) != len(past) {
			t.Errorf("%q: got %s, with the history %v", c, past, sites.Plan[0].GetHistory())
		}
	}
	mustRead(t, f, sitetables.Options{}, `kept 2 of 5 studies (2 rows) as benchmarks, with indication "myeloma" and phase "3": "B", "D"`, "left out 1 row of history with no indication")
}

func TestUnlinked(t *testing.T) {
	sites := mustRead(t, files{
		"history.csv": history, "cohort.yaml": cohort, "plan.csv": "site,opened,months\nLEEDS,2021-01-01,6\n", "links.csv": "id,site\nx,Yorkshire\n",
		"claims-1.csv": claims + "SECRET,7,2020-01-01,icd10,K50,40\nSECRET,7,2020-01-01,icd9,555,40\nSECRET,,2020-01-01,icd10,K50,40\n",
		"claims-2.csv": claims + "SECRET,Leds,2020-01-01,icd10,K50,40\nSECRET,007,,icd10,K50,40\n",
	}, sitetables.Options{}, "left out 3 rows, for 2 site ids that", `found no row for 3 sites ("007", "Leeds", "LEEDS")`, "1 row of claims with no site", "1 row of claims with no date",
		"missing for 2 rows", "only part of the window for 2 rows", "the cohort definition does not cover", "no row has one of the cohort's treatments")
	want := "[{history LEEDS 0 Leeds} {links Yorkshire 1 } {claims 7 2 007} {claims Leds 1 Leeds} {claims 007 0 7} {claims Leeds 0 Leds} {claims LEEDS 0 Leds}]"
	if got := fmt.Sprint(sites.Unlinked); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if all := fmt.Sprint(sites.Past, sites.Plan, sites.Account.Warnings()); strings.Contains(all, "SECRET") {
		t.Errorf("a patient is named in %s", all)
	}
}

func TestOneSiteWrittenInTwoWays(t *testing.T) {
	mustRead(t, files{"history.csv": history + "B,LEEDS,2020-06-01,6,2\nC,7,2021-06-01,6,2\n"}, sitetables.Options{}, "found 2 site ids that only case", `"LEEDS" and "Leeds"`)
	if got := mustRead(t, files{"history.csv": history}, sitetables.Options{}).Account.Warnings(); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestBirthDatesAndCodeLists(t *testing.T) {
	sites := mustRead(t, files{
		"history.csv": history, "list.csv": "code\nK50\n", "cohort.yaml": "diagnoses: {code_list: list.csv, system: icd10}\nage: {at_least: 18, at_most: 18}\nwindow: all",
		"claims.csv": "patient_id,site,date,system,code,birth_date\na,007,13/01/2020,icd10,K50,13/01/2002\nb,007,13/01/2020,icd10,K50,14/01/2002\n" +
			"c,007,13/01/2020,icd10,K50,14/01/2001\nd,007,13/01/2020,icd10,K50,13/01/2001\nc,007,14/01/2020,icd10,K50,14/01/2001\n",
	}, sitetables.Options{})
	if got := show(sites.Past[2:]); got != "007 [claims:2 patients:2 visits:2 visits_per_patient:1] []" {
		t.Errorf("got %s", got)
	}
}

func TestIDsThatPassedThroughFloatingPoint(t *testing.T) {
	f := files{
		"history.csv": header + "A,7,2020-06-01,6,2\n", "cohort.yaml": cohort, "claims.csv": claims + "12.0,7.0,2020-01-01,icd10,K50,40\n",
		"referrals.csv": "patient_id,from_site,to_site,date\n12,8,7,2020-01-01\n",
	}
	if c := mustRead(t, f, sitetables.Options{}, `no column "name"`).Past[0].GetCovariates(); c["patients"] != 1 || c["patient_flow"] != 1 {
		t.Errorf("got %v", c)
	}
	f["claims.csv"] = claims + "P12,7,2020-01-01,icd10,K50,40\n"
	mustRead(t, f, sitetables.Options{}, "no referred patient has a relevant claim")
}

var faults = []struct{ file, text, want string }{
	{"history.csv", history + "C,x,2020-01-01,6,-1\n", `history.csv:5: column "enrolled": "-1" is not a count`},
	{"history.csv", history + "C,x,2020-01-01,6,1.5\n", `history.csv:5: column "enrolled": "1.5" is not a count`},
	{"history.csv", history + "C,x,2020-01-01,6,NA\n", `history.csv:5: column "enrolled": "NA" gives no value`},
	{"history.csv", history + "C,x,2020-01-01,0,1\n", `history.csv:5: column "months": "0" is not a length`},
	{"history.csv", history + "C,x,,1,1\n", `history.csv:5: column "opened"`},
	{"history.csv", history + "C,,2020,1,1\n", `history.csv:5: column "site": "" is empty`},
	{"history.csv", history + "Total,,,30,16\n", "row of totals"},
	{"history.csv", history + "A,Leeds,2020-01-01,6,1\n", `history.csv:5: column "site": "Leeds" is already in study "A", at `},
	{"history.csv", header, "has no rows"},
	{"history.csv", "study,site,opened,months,enroled\n", `no column "enrolled" (did you mean "enroled"?)`},
	{"plan.csv", "site,opened,months\na,2021,6\na,2021,6\n", `plan.csv:3: column "site": "a" is already in the plan`},
	{"plan.csv", "site,opened,months\na,2021,-6\n", `plan.csv:2: column "months": "-6" is not a length`},
	{"plan.csv", "site,opened\na,2021\n", `no column "months"`},
	{"sites.csv", "site,beds\na,1\na,2\n", `sites.csv:3: column "site": "a" is already at`},
	{"sites.csv", "site,patients\na,1\n", "patients is both a column"},
	{"sites.csv", "site;beds\na;1.234\n", "pass --decimal"},
	{"studies.csv", "study,phase\nA,2\nA,3\n", `studies.csv:3: column "study": "A" has another row`},
	{"links.csv", "id,site\n1,007\n1,Leeds\n", `links.csv:3: column "id": "1" is already linked`},
	{"trials.csv", "site,trial,start,end\n007,T,2020-01-02,2020-01-01\n", `trials.csv:2: column "end": "2020-01-01" is before`},
	{"publications.csv", "site,physician,date\n007,D,spring\n", `publications.csv:2: column "date": "spring" is not a date`},
	{"claims.csv", claims + "p,007,SECRET,icd10,K50,40\n", `claims.csv:2: column "date": the value is not a date`},
	{"claims.csv", claims + "p,007,03/04/2020,icd10,K50,40\n", `claims.csv:2: column "date": the value can be read in two ways, and`},
	{"claims.csv", claims + "p,007,2020,icd10,K50,999\n", `claims.csv:2: column "age": the value is not an age`},
	{"claims.csv", "SECRET,007,2020,icd10,K50,40\n", `claims.csv:1: no column "patient_id"`},
	{"claims.csv", "patient_id,site,date,system,code\n", `no column "age" or "birth_date"`},
	{"referrals.csv", "patient_id,from_site,to_site,date\np,a,b,SECRET\n", `referrals.csv:2: column "date": the value is not`},
	{"cohort.yaml", "diagnoses: {code_list: absent.csv}", "cohort.yaml:1: code_list: "},
}

var sound = files{"history.csv": history, "cohort.yaml": cohort, "claims.csv": claims + "p,007,2020-01-01,icd10,K50,40\n"}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		f := maps.Clone(sound)
		f[c.file] = c.text
		if _, err := read(t, f, sitetables.Options{}); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s %q:\n got %v\nwant %s", c.file, c.text, err, c.want)
		}
	}
	var crowded strings.Builder
	for i := range 6400 {
		fmt.Fprintf(&crowded, "%d,one,%d,1,1\n", i, 2000+i)
	}
	for want, f := range map[string]files{
		"has no table called history":         {"past.csv": history},
		`site "one" alone is in 6400 studies`: {"history.csv": header + crowded.String()},
	} {
		if _, err := read(t, f, sitetables.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheErrorForNoCohortShowsOneThatWorks(t *testing.T) {
	f := files{"history.csv": history, "claims.csv": sound["claims.csv"]}
	_, err := read(t, f, sitetables.Options{})
	_, f["cohort.yaml"], _ = strings.Cut(fmt.Sprint(err), "such as")
	if got := mustRead(t, f, sitetables.Options{}).Past[2].GetCovariates()["patients"]; got != 1 {
		t.Errorf("got %v patients after %v", got, err)
	}
}

func TestOneTableAndCancelling(t *testing.T) {
	path := filepath.Join(t.TempDir(), "past.csv")
	if err := os.WriteFile(path, []byte(history), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if sites, err := sitetables.Read(ctx, path, "", sitetables.Options{}); err != nil || len(sites.Past) != 3 {
		t.Errorf("got %v, %v", sites, err)
	}
	cancel()
	if _, err := sitetables.Read(ctx, path, "", sitetables.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for i, c := range faults {
		f.Add(uint(i), c.text)
	}
	f.Fuzz(func(t *testing.T, which uint, text string) {
		all := maps.Clone(sound)
		all[faults[which%uint(len(faults))].file] = text
		sites, err := read(t, all, sitetables.Options{})
		if err != nil {
			return
		}
		knownBy(t, sites, "")
		for _, m := range slices.Concat(sites.Past, sites.Plan) {
			if first := sites.Past[0]; len(m.GetCovariates()) != len(first.GetCovariates()) || len(m.GetAttributes()) != len(first.GetAttributes()) {
				t.Errorf("%v and %v differ in their keys", m, first)
			}
		}
	})
}
