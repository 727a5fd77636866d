package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// helpExamples has the arguments of an example or two for each command. A test parses them.
var helpExamples = map[string][]string{
	"demo":     {"", "--serve"},
	"train":    {"case-based records --labels reviewed.csv --as-of 2026-01-01 --out trial.accrual", "small-ra records --labels labels.csv --shareable --out ra.accrual --report ra.html"},
	"evaluate": {"ra.accrual records --labels labels.csv --report ra.html"},
	"compare":  {"small-ra small-ra-two-codes records --labels labels.csv --report compared.html"},
	"score":    {"ra.accrual records --as-of 2026-01-01 --explain", "ra-screen records --server a.example.org:7466,b.example.org:7466"},
	"features": {"small-ra records --as-of 2026-01-01"},
	"codes":    {"records --level category"},
	"terms":    {"MRCONSO.RRF C0003873"},
	"simulate": {"hospital-a --patients 4000", "network --sites 300"},
	"serve":    {"--models models", "--listen :7466 --tls-cert tls.crt --tls-key tls.key --require-auth"},
	"open":     {"", "--as ann"},
	"models":   {"", "--server accrual.example.org:7466 --token-file ehr.token"},
	"backup":   {"accrual.backup"},
	"restore":  {"accrual.backup"},

	"study create":   {`ra --description "Active RA, no biologic in six months"`, "ra --recipe small-ra"},
	"study list":     {""},
	"study status":   {"ra"},
	"study load":     {"ra records --as-of 2026-01-01"},
	"study next":     {"ra", "ra -n 20 > worklist.csv"},
	"study chart":    {"ra 10100000016"},
	"study label":    {`ra 10100000016 eligible --reason "DAS28 of 5.4"`, "ra --file worklist.csv"},
	"study release":  {"ra", "ra --reviewer token:ann"},
	"study charts":   {"ra --set eligible"},
	"study members":  {"ra", "ra --reviewer token:ann"},
	"study refit":    {"ra"},
	"study versions": {"ra"},
	"study screener": {"ra --out ra.accrual"},
	"study export":   {"ra --out candidates.csv", "ra --format fhir --out candidates.json"},
	"study erase":    {"ra 10100000016", "ra --whole-study"},

	"sites rank":     {"network --plan network/plan.csv --report sites.html"},
	"sites forecast": {"network --plan network/plan.csv --target 400"},
	"sites train":    {"network --out sites.accrual"},

	"recipe new":  {"trial.yaml", "trial.yaml --from small-ra"},
	"recipe list": {""},

	"plugin new":   {"centroid --lang python"},
	"plugin check": {"centroid/centroid.py"},
	"plugin list":  {""},

	"model export":   {"ra.accrual --key north.key --out ra-shared.accrual"},
	"model inspect":  {"ra-shared.accrual"},
	"model import":   {"ra-shared.accrual"},
	"model check":    {"ra-shared.accrual records --as-of 2026-01-01", "ra-shared.accrual records --map codes.csv"},
	"model adapt":    {"ra-shared.accrual records --labels labels.csv --out ra-south.accrual"},
	"model pool":     {"north.json south.json --report pooled.html"},
	"model get":      {"risk@2 --out risk-2.accrual"},
	"model remove":   {"risk@1"},
	"model promote":  {"risk@2"},
	"model rollback": {"risk"},
	"model alias":    {"risk:trial 2", "risk:trial --delete"},
	"model history":  {"risk"},
	"model shadow":   {"risk@2", "risk"},

	"key new":      {"north.key"},
	"key trust":    {"north.key.pub --name north"},
	"key list":     {""},
	"key distrust": {"north"},

	"token new":    {"ehr --role score --expires 90d > ehr.token"},
	"token list":   {""},
	"token revoke": {"ehr"},

	"audit query":  {"--since 2026-03-01 --refusals", "--patient - < id.txt"},
	"audit verify": {""},

	"database move": {"--database postgres://accrual@db.example.org/accrual --secret-file accrual.secret"},

	"completion": {"bash > ~/.local/share/bash-completion/completions/accrual", "fish > ~/.config/fish/completions/accrual.fish"},
}

// commandPath is a command's words after accrual.
func commandPath(node *kong.Node) string {
	if node == nil || node.Parent == nil {
		return ""
	}
	return strings.TrimSpace(commandPath(node.Parent) + " " + node.Name)
}

// asFlags takes help and version as commands too, since people try those first.
func asFlags(args []string) []string {
	if len(args) > 0 && (args[0] == "help" || args[0] == "version") {
		return slices.Concat(args[1:], []string{"--" + args[0]})
	}
	return args
}

// helpWithExamples puts them last, where a terminal still shows them, and never wraps one.
func helpWithExamples(options kong.HelpOptions, ctx *kong.Context) error {
	// In full, the list of every command would fill four screens.
	top := ctx.Selected() == nil
	options.Compact, options.NoExpandSubcommands = top, top
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	_, err := fmt.Fprint(ctx.Stdout, "\nExamples:\n", examplesOf(cmp.Or(ctx.Selected(), ctx.Model.Node)))
	return err
}

// examplesOf gives a group those of its first command.
func examplesOf(node *kong.Node) (text string) {
	if len(node.Children) > 0 {
		return examplesOf(node.Children[0])
	}
	path := commandPath(node)
	for _, arguments := range helpExamples[path] {
		text += strings.TrimRight("  accrual "+path+" "+arguments, " ") + "\n"
	}
	return text
}
