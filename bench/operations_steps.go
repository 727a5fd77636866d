//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// step is a command, or else a call that no command makes.
type step struct {
	// name and args make the command line. want must match its messages or its output, and
	// its named groups become words for later steps.
	name, args, want string
	call             func(*visitor) error
	// then checks or uses its files and its output. Without either check, a later step has one.
	then func(o *office, output []byte) error
	// fixed has no larger size, one is for a single patient, and aside gets no row.
	fixed, one, aside bool
	// direct makes some of its calls past any relay.
	direct bool
}

const (
	reviewed = " h --labels h/labels-ra-trial.csv "
	anAUC    = `^auc,0\.[6-9]`
	planned  = "net --plan net/plan.csv --model sites.accrual"
)

var steps = []step{
	{name: "demo", want: `(?i)sensitivity`, fixed: true},
	{name: "completion", args: "bash", want: `^complete `, fixed: true},
	{name: "recipe list", want: `small-ra`, fixed: true},
	{name: "recipe new", want: `^features:`, fixed: true},
	{name: "plugin new", args: "centroid --lang python", want: `centroid`, fixed: true},
	{name: "plugin check", args: "linear", want: `(?i)pass|ok`, fixed: true},
	{name: "terms", args: "MRCONSO.RRF C0000007", want: `disease 7`},
	{name: "simulate", args: "h --patients $PATIENTS --seed $SEED", want: `patients`},
	{name: "codes", args: "h", want: `^icd10cm,M05`},
	{name: "features", args: "small-ra h --as-of 2020-06-30", want: `^read $PATIENTS patients(?s:.*)^computed [1-9]`},

	{name: "train", args: "ra.yaml" + reviewed + "--shareable --model-version 1 --out one.accrual", want: `one\.accrual`},
	{name: "simulate", args: "b --patients $PATIENTS --seed 1$SEED --hospital b", want: `patients`, aside: true},
	{name: "train --server", args: "$SERVER ra.yaml b --labels b/labels-ra-trial.csv --shareable --model-version 2 --out two.accrual", want: `two\.accrual`},
	{name: "key new", args: "north.key", want: `ed25519:`},
	{name: "model export", args: "one.accrual --key north.key --out one-signed.accrual", want: `one-signed`},
	{name: "model export", args: "two.accrual --key north.key --out two-signed.accrual", want: `two-signed`, aside: true},
	{name: "model inspect", args: "one-signed.accrual", want: `ed25519:`},
	{name: "key trust", args: "north.key.pub --name north", want: `^ed25519:`},
	{name: "key list", want: `^north,`},
	{name: "model import", args: "one-signed.accrual", want: `imported ra@1`},
	{name: "model import", args: "two-signed.accrual", want: `imported ra@2`, aside: true},
	{name: "model get", args: "ra --out got.accrual", then: same("got.accrual", "one-signed.accrual")},
	{name: "models", args: "--server $SERVER", want: `^ra,2,false,patient,5,true`},
	{name: "plugin list", args: "--server $SERVER", want: `^linear,`},
	{name: "score --server", args: "$SERVER ra h --as-of 2020-06-30", want: `^(?P<ID>\d+),[\d.]+,positive`},
	{name: "model shadow ra@2", want: `shadow`},
	{name: "simulate", args: "few --patients 100 --seed $SEED", want: `patients`, aside: true},
	{name: "score --server", args: "$SERVER ra few --as-of 2020-06-30", want: `,positive`, aside: true},
	{name: "model shadow ra", want: `^live,1\nshadow,2\n(?s:.*)^subjects,[1-9]`},
	{name: "model shadow ra --stop", want: `shadow`},
	{name: "model promote", args: "ra@2", want: `ra:live is 2`},
	{name: "model rollback", args: "ra", want: `ra:live is 1`},
	{name: "model alias", args: "ra:trial 1", want: `ra:trial is 1`},
	{name: "model history", want: `,ra,live,rollback,2,1,`},
	{name: "evaluate", args: "one-signed.accrual" + reviewed + "--result north.json", want: anAUC},
	{name: "evaluate --server", args: "$SERVER ra b --labels b/labels-ra-trial.csv --result south.json", want: anAUC},
	{name: "compare --server", args: "$SERVER ra.yaml" + reviewed + "--repeats 1 --sizes 500", want: `^ra,`},
	{name: "model check --server", args: "$SERVER ra b --as-of 2020-06-30", want: `^checked ra@1 against $PATIENTS `},
	{name: "model adapt --server", args: "$SERVER ra b --labels b/labels-ra-trial.csv --refit --out adapted.accrual", want: `adapted\.accrual`},
	{name: "model pool", args: "north.json south.json", want: `south`},
	{name: "model pool --server", args: "$SERVER ra@1 ra@2 --out mean.accrual", want: `mean\.accrual`},
	{name: "model remove", args: "ra@2"},
	{name: "models", args: "--server $SERVER", want: `trusted_key\nra,1,.*\n\z`, aside: true},

	{name: "simulate --sites", args: "$SITES net --claims ${SITES}00 --seed $SEED", want: `sites`, then: (*office).packSites},
	{name: "sites train", args: "net --variant gamma --indication all --phase all --out sites.accrual", want: `^forward,`, then: (*office).serveSites},
	{name: "sites rank", args: planned, want: `^S\d+,\d`},
	{name: "sites forecast --server", args: "$SERVER " + planned + " --target $SITES", want: `^target,`},
	{name: "PlanSites", call: planSites},

	{name: "token new", args: "ann --role review", want: `^\S{30,}\n`},
	{name: "token list", want: `^ann,`},
	{name: "open", want: `/#code=`},
	{name: "study create", args: "ra --model one.accrual --seed 1", want: `^ra,coordinator`},
	{name: "study load", args: "ra h --as-of 2020-06-30", want: `$PATIENTS new`},
	{name: "study status --wait", args: "ra", want: `^Order +by`},
	{name: "study list", want: `^ra,coordinator`},
	{name: "study members", args: "ra --reviewer token:ann", want: `^token:ann,`},
	{name: "study next", args: "ra -n 100", want: `,token:first,`},
	{name: "study release", args: "ra", want: `released 100 charts`},
	{name: "study chart", args: "ra $ID", want: `^Reasons`},
	{name: "study charts", args: "ra --set all", want: `^$ID,`, then: (*office).writeLabels},
	{name: "study label --file", args: "reviewed.csv ra", want: `recorded \d+ labels`},
	{name: "study status --wait", args: "ra", want: `^Order +by`, aside: true},
	{name: "study refit", args: "ra", want: `(?i)version \d+\b.*promoted`},
	{name: "study status --wait", args: "ra", want: `^Order +by`, aside: true},
	{name: "study versions", args: "ra", want: `^1,`},
	{name: "study screener", args: "ra --out screener.accrual", want: `screener\.accrual`},
	{name: "study export", args: "ra --set all", want: `^$ID,$ID,`},
	{name: "study export --format fhir", args: "ra --set reviewed", want: `Patient/\d+"`},
	{name: "audit query", args: "--patient $ID", want: `/LoadPatients,`},
	{name: "audit verify", want: `,true,\d+,\d+,`},

	{name: "InspectModel", call: inspectModel},
	{name: "DescribeModel", call: describeModel},
	{name: "ServerLive, ServerReady, ServerMetadata, ModelReady, ModelMetadata", call: inferenceFacts},
	{name: "Check, List, Watch", call: health},
	{name: "ServerReflectionInfo", call: reflection},
	{name: "DescribeSignIn, CreateSignInLink, SignIn, GetSession, SignOut", call: signInAndOut, direct: true},
	{name: "GET /, GET /assets/…", call: page},
	{name: "GET /metrics", call: metrics},

	{name: "backup", args: "all.backup"},
	{name: "restore", args: "all.backup --data copy", want: `restored`},
	{name: "database move", args: "--data copy --database $DATABASE --secret-file secret", want: `study_records\W+$PATIENTS\b`},
	{name: "study erase", args: "ra $ID --yes", want: `erased 1 chart`},
	{name: "study erase --whole-study", args: "ra --yes", want: `erased`},

	{name: "simulate", args: "single --patients 1 --seed $SEED", want: `patients 1,`, one: true, then: (*office).writeOne},
	{name: "codes", args: "one", want: `^icd`, one: true},
	{name: "features", args: "small-ra one --as-of 2020-06-30", want: `^$ID,`, one: true},
	{name: "score --server", args: "$SERVER ra one --as-of 2020-06-30", want: `^$ID,[\d.]+,positive`, one: true},
	{name: "model check --server", args: "$SERVER ra one --as-of 2020-06-30", want: `^checked ra@1 against 1 `, one: true},
	{name: "study create", args: "one --model one.accrual", want: `^one,coordinator`, one: true},
	{name: "study load", args: "one one --as-of 2020-06-30", want: `1 new`, one: true},
	{name: "study status --wait", args: "one", want: `^Cohort +1 `, one: true},
	{name: "study next", args: "one", want: `^$ID,`, one: true},
	{name: "study chart", args: "one $ID", want: `^Reasons`, one: true},
	{name: "study charts", args: "one --set all", want: `^$ID,`, one: true},
	{name: "study label --file", args: "one.csv one", want: `recorded 1 label`, one: true},
	{name: "study export", args: "one --set all", want: `^$ID,$ID,`, one: true},
	{name: "study export --format fhir", args: "one --set all", want: `Patient/$ID"`, one: true},
	{name: "study erase --whole-study", args: "one --yes", want: `erased`, one: true},

	{name: "restore --server", args: "$SERVER all.backup", want: `restored`},
	{name: "token revoke", args: "ann"},
	{name: "token list", want: `^ann,.*Z.*Z`, aside: true},
	{name: "key distrust", args: "north", want: `ra@1 is no longer served`},
}

// raRecipe is linear, so that its models can be refitted and averaged.
const raRecipe = `name: ra
features:
  - {name: age, field: age}
  - {name: ra_codes, codes: {icd10: [M05, M06], icd9: ["714"]}, windows: [1y, all], value: log_count}
  - {name: ra_notes, terms: [rheumatoid arthritis, RA], windows: [1y, all], value: log_count}
stages: [{name: lasso, plugin: linear}]
cutoff: {sensitivity: 0.9}`

// writeFiles makes up a UMLS file with 20 lines for each patient.
func (o *office) writeFiles() error {
	line := func(i int) string {
		return fmt.Sprintf("C%07d|ENG|P|L%07d|PF|S%07[2]d|Y|A%07[2]d||||MSH|MH|D%06[1]d|disease %[1]d, form %[2]d|0|N||", i/5, i)
	}
	return errors.Join(
		writeLines(o.input("ra.yaml"), raRecipe, 0, nil),
		writeSecret(o.input("secret")),
		writeLines(o.input("MRCONSO.RRF"), line(0), 20*o.patients-1, func(w io.Writer, i int) { fmt.Fprintln(w, line(i+1)) }))
}

func same(a, b string) func(*office, []byte) error {
	return func(o *office, _ []byte) error {
		one, oneErr := os.ReadFile(o.input(a))
		other, err := os.ReadFile(o.input(b))
		return expect(bytes.Equal(one, other), a+" differs from "+b, oneErr, err)
	}
}

// writeOne makes a hospital of the one patient that the other steps name, and a label.
func (o *office) writeOne([]byte) error {
	id := o.words["ID"]
	err := errors.Join(writeLines(o.input("one.csv"), "id,label\n"+id+",yes", 0, nil), os.Mkdir(o.input("one"), 0o700))
	for _, name := range []string{"patients.csv", "events.csv", "notes.csv"} {
		all, readErr := os.ReadFile(o.input("h", name))
		rows, parseErr := csv.NewReader(bytes.NewReader(all)).ReadAll()
		if err := cmp.Or(err, readErr, parseErr); err != nil {
			return err
		}
		var own bytes.Buffer
		kept := slices.DeleteFunc(rows[1:], func(row []string) bool { return !slices.Contains(row, id) })
		err = errors.Join(csv.NewWriter(&own).WriteAll(rows[:1+len(kept)]), os.WriteFile(o.input("one", name), own.Bytes(), 0o600))
	}
	return err
}

// writeLabels labels the first tenth of a list of charts, and 500 at least.
func (o *office) writeLabels(charts []byte) error {
	truth, lines := &desk{eligible: map[string]bool{}}, strings.Split(string(charts), "\n")[1:]
	if err := truth.learn(o.input("h", "labels-ra-trial.csv")); err != nil {
		return err
	}
	return writeLines(o.input("reviewed.csv"), "id,label", max(500, len(lines)/10), func(w io.Writer, i int) {
		id, _, _ := strings.Cut(lines[i], ",")
		fmt.Fprintf(w, "%s,%s\n", id, map[bool]string{true: "yes", false: "no"}[truth.eligible[id]])
	})
}
