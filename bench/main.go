//go:build linux

// Bench times Accrual beside its peers in one run, and prints the tables of
// docs/speed.md. Every answer that it times is checked against a peer's.
//
//	bench/peers/install.sh bench/work/peers
//	go run ./bench
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"github.com/accrual/accrual/gen/inference"
)

type bench struct {
	Peers    string        `default:"bench/work/peers" type:"existingdir" help:"The folder that peers/install.sh filled."`
	Work     string        `default:"bench/work" type:"path" help:"The folder for models and binaries."`
	Seed     int           `default:"1" help:"Seeds the simulated data. Another gives other models."`
	Models   []string      `default:"base,shallow,deep,missing" enum:"base,shallow,deep,missing"`
	Parts    []string      `default:"serving,engine,records,mentions,interfaces,operations,replicas,training,sites,python,review" enum:"soak,replay,certificates,review,serving,engine,records,mentions,interfaces,operations,replicas,training,sites,python"`
	Notes    string        `default:"../shared/data/notes-mtsamples/notes.csv.gz" help:"A CSV file of real notes."`
	Diabetes string        `default:"../shared/data/diabetes-130" help:"The folder of the data set that the replay reviews."`
	Duration time.Duration `default:"1s" help:"The length of one round of load."`
	Rounds   int           `default:"5" help:"Each figure is the median of this many rounds, taken in turn with the peers'."`
	Only     string        `help:"Measure only the rows whose work has this text."`
	Most     int           `default:"1000000" help:"The most subjects in the parts interfaces, operations, python and replicas: a power of ten, from 1000."`
	Alone    bool          `help:"Leave out the peers' servers."`
	Earlier  string        `type:"existingfile" help:"Another build of Accrual, to serve in place of the peers."`
	Soak     time.Duration `default:"10m" help:"The length of the soak, which runs only if --parts names it."`
}

func main() {
	var b bench
	command := kong.Parse(&b, kong.Description("Times Accrual beside its peers. Run it from the top of the repository."))
	command.FatalIfErrorf(b.run())
}

func (b *bench) run() error {
	if err := b.prepare(); err != nil {
		return err
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(b.Parts, func(part string) bool { return slices.Contains(parts, part) })
	}
	if _, err := exec.LookPath("initdb"); err != nil && has("operations", "replicas") {
		return errors.New("the parts operations and replicas start PostgreSQL: put its initdb on PATH")
	}
	// The other parts print their own tables.
	if has("serving", "engine", "records", "mentions") {
		fmt.Println("| Work | Model | Accrual | Best peer | Its figure | Ratio | Target |\n|---|---|--:|---|--:|--:|--:|")
	}
	each := func(part func(*model) error) func() error {
		return func() error {
			for _, name := range b.Models {
				m, err := b.model(name)
				if err == nil {
					err = part(m)
				}
				if err != nil {
					return fmt.Errorf("model %s: %w", name, err)
				}
			}
			return nil
		}
	}
	parts := map[string]func() error{
		"serving": each(b.serving), "engine": each(b.engine), "records": b.records, "mentions": b.mentions,
		"interfaces":   b.interfaces,
		"operations":   b.operations,
		"replicas":     b.replicas,
		"training":     b.training,
		"sites":        b.sites,
		"python":       b.pythonPackage,
		"review":       b.review,
		"replay":       b.replay,
		"certificates": b.certificates,
		"soak":         b.soak,
	}
	for _, name := range b.Parts {
		if err := parts[name](); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) seedDir() string    { return filepath.Join(b.Work, fmt.Sprint("seed-", b.Seed)) }
func (b *bench) binary() string     { return filepath.Join(b.Work, "accrual") }
func (b *bench) descriptor() string { return filepath.Join(b.Work, "inference.pb") }

// input names a file in the folder that a part removes when it ends.
func (b *bench) input(names ...string) string {
	return filepath.Join(b.Work, "inputs", filepath.Join(names...))
}

// python returns the command that runs a peer's script in its environment.
func (b *bench) python(runtime, script string, args ...string) *exec.Cmd {
	environment := cmp.Or(map[string]string{"onnxruntime": "onnx", "duckdb": "duck"}[runtime], "daal")
	return b.script(environment, "python", script, args...)
}

func (b *bench) script(environment, interpreter, script string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(b.Peers, environment, "bin", interpreter), append([]string{filepath.Join("bench", "peers", script)}, args...)...)
	// Idle helper threads spin, which would count against the peer.
	cmd.Env, cmd.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), os.Stderr
	return cmd
}

// prepare builds the product.
func (b *bench) prepare() error {
	build := exec.Command("go", "build", "-o", b.binary(), "./cmd/accrual")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	descriptor, err := proto.Marshal(protodesc.ToFileDescriptorProto(inference.File_inference_inference_proto))
	if err != nil {
		return err
	}
	return os.WriteFile(b.descriptor(), descriptor, 0o600)
}

// model fits one to score with, unless it is there.
func (b *bench) model(name string) (*model, error) {
	dir := filepath.Join(b.seedDir(), name)
	if _, err := os.Stat(filepath.Join(dir, "scores.f32")); err != nil {
		if err := b.python("onnxruntime", "fit.py", b.seedDir(), fmt.Sprint(b.Seed), name).Run(); err != nil {
			return nil, err
		}
	}
	return readModel(name, dir)
}
