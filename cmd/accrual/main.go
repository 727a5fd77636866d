// Accrual finds patients and sites for clinical trials. It serves models over
// gRPC, and scores files with them from the command line.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	"github.com/accrual/accrual/plugins/sdk/pace"
	"github.com/accrual/accrual/recipes"
	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/auth"
	"github.com/accrual/accrual/server/guard"
	"github.com/accrual/accrual/server/host"
)

type commands struct {
	Demo     demoCommand     `cmd:"" help:"Train a screener at one simulated hospital, and screen another with it."`
	Train    trainCommand    `cmd:"" help:"Fit a recipe to labelled subjects, and write a model."`
	Evaluate evaluateCommand `cmd:"" help:"Measure a model on labelled subjects."`
	Compare  compareCommand  `cmd:"" help:"Fit and test recipes, learners and training sizes side by side."`
	Study    studyCommand    `cmd:"" help:"Review charts, with a screener that learns from each label."`
	Sites    sitesCommand    `cmd:"" help:"Rank trial sites, and forecast enrolment."`
	Recipe   recipeCommand   `cmd:"" help:"Start a recipe, or list the shipped ones."`
	Serve    serveCommand    `cmd:"" help:"Serve models, studies and the web page, over gRPC and HTTP."`
	Open     openCommand     `cmd:"" help:"Print a link that signs a browser in to a running server's web page."`
	Score    scoreCommand    `cmd:"" help:"Score records or a table with a model."`
	Features featuresCommand `cmd:"" help:"Turn records into a table of a recipe's features."`
	Codes    codesCommand    `cmd:"" help:"Count the codes in patient records."`
	Terms    termsCommand    `cmd:"" help:"Take a term list from your copy of the UMLS."`
	Simulate simulateCommand `cmd:"" help:"Write the records of a simulated hospital, or the tables of simulated sites."`
	Models   modelsCommand   `cmd:"" help:"List the models of a running server."`
	Plugin   pluginCommand   `cmd:"" help:"Write and check a model type of your own."`
	Model    modelCommand    `cmd:"" help:"Share a model with another hospital, and take one in."`
	Key      keyCommand      `cmd:"" help:"Make the keys that sign models, and say which are trusted."`
	Token    tokenCommand    `cmd:"" help:"Make, list and revoke API tokens."`
	Audit    auditCommand    `cmd:"" help:"Query and verify the audit trail."`
	Backup   backupCommand   `cmd:"" help:"Write what a server stores to one file."`
	Restore  restoreCommand  `cmd:"" help:"Put a backup in place."`
	Database databaseCommand `cmd:"" help:"Move a server's state to PostgreSQL, for replicas to share."`

	Completion completionCommand `cmd:"" help:"Print the script that has a shell complete these commands."`
	Complete   completeCommand   `cmd:"" hidden:""`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	// A dependency links in the heap profiler, whose samples nothing here reads.
	runtime.MemProfileRate = 0
	if serveBuiltin(os.Args[1:]) {
		return
	}
	pace.Collector()
	os.Args = append(os.Args[:1], asFlags(os.Args[1:])...)
	command := kong.Parse(grammar(os.Args[1:]), parserOptions()...)
	command.BindTo(context.Background(), (*context.Context)(nil))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "accrual:", status.Convert(unjoin(err)).Message())
		os.Exit(1)
	}
}

func parserOptions() []kong.Option {
	configDir, _ := os.UserConfigDir() // Without a home, the defaults are relative.
	return []kong.Option{
		kong.Name("accrual"),
		kong.Description("Accrual finds patients and sites for clinical trials."),
		kong.ShortUsageOnError(),
		kong.Help(helpWithExamples),
		kong.PostBuild(serveVariables),
		kong.Vars{
			"version":        version(),
			"address":        client.DefaultAddress,
			"recipes":        strings.Join(recipes.Names(), ", "),
			"model":          "An .accrual file, a model.yaml, its folder, or a file from XGBoost, LightGBM or R. With --server, also NAME, NAME@VERSION, NAME:ALIAS or a digest.",
			"max_calls":      strconv.Itoa(guard.DefaultCalls),
			"drain_time":     server.DefaultDrainTime.String(),
			"session_time":   auth.DefaultSessionTime.String(),
			"session_idle":   auth.DefaultSessionIdle.String(),
			"home":           filepath.Join(configDir, "accrual"),
			"plugin_timeout": host.DefaultCallTimeout.String(),
		},
	}
}

// grammar leaves out the commands that args do not name. Building them all would
// take half of a short command's time.
func grammar(args []string) any {
	all := slices.Collect(reflect.TypeFor[commands]().Fields())
	named := func(f reflect.StructField) bool { return len(args) > 0 && strings.ToLower(f.Name) == args[0] }
	isCommand := func(f reflect.StructField) bool { return strings.HasPrefix(string(f.Tag), "cmd:") }
	if i := slices.IndexFunc(all, named); i >= 0 && isCommand(all[i]) {
		all = slices.DeleteFunc(all, func(f reflect.StructField) bool { return isCommand(f) && !named(f) })
	}
	return reflect.New(reflect.StructOf(all)).Interface()
}

// untilSignal is for a command with something to finish. A signal ends any other
// at once, and its plugins and temporary files go with it. So does a second signal.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// unjoin undoes kong's errors.Join, behind which a gRPC status reads as noise.
func unjoin(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && len(joined.Unwrap()) == 1 {
		return unjoin(joined.Unwrap()[0])
	}
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(devel)"
}

func warn(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, "warning:", line)
	}
}
