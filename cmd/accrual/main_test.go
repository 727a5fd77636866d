package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/accrual/accrual/internal/insist"
)

// TestMain puts this binary on PATH as accrual.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"accrual": main}) }

const (
	root     = "../.."
	examples = root + "/examples"
)

// Each script has the example folder, and a server of the models in it and in
// the script's own models folder.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// served waits until the server has a model.
			"served": func(ts *testscript.TestScript, _ bool, args []string) {
				for deadline := time.Now().Add(time.Minute); !strings.Contains(ts.ReadFile("stdout"), "\n"+args[0]+","); time.Sleep(50 * time.Millisecond) {
					if ts.Check(ts.Exec("accrual", "models", "--server", ts.Getenv("SERVER"))); time.Now().After(deadline) {
						ts.Fatalf("%s is not served", args[0])
					}
				}
			},
		},
		Setup: func(env *testscript.Env) error {
			if err := os.CopyFS(env.WorkDir, os.DirFS(examples)); err != nil {
				return err
			}
			s := startServer(t, filepath.Join(env.WorkDir, "models"))
			env.Setenv("SERVER", s.address)
			env.Setenv("DATA", s.data)
			return nil
		},
	})
}

type runningServer struct {
	*exec.Cmd
	address, data string
}

func startServer(t *testing.T, models string, flags ...string) runningServer {
	data := t.TempDir()
	cmd := exec.Command("accrual", append([]string{"serve", "--listen", "127.0.0.1:0", "--models", models, "--data", data}, flags...)...)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for log := bufio.NewScanner(stderr); log.Scan(); {
		if match := regexp.MustCompile(`listening address=(\S+)`).FindStringSubmatch(log.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return runningServer{cmd, match[1], data}
		}
	}
	t.Fatal("the server did not start")
	return runningServer{}
}

var must, eventually = insist.NoError, insist.Eventually

func output(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return out
}

// wantScores holds the first two columns of a table to a file of XGBoost's
// scores, and returns their number.
func wantScores(t *testing.T, table []byte, file string) int {
	t.Helper()
	expected, err := os.ReadFile(file)
	must(t, err)
	want, err := csv.NewReader(bytes.NewReader(expected)).ReadAll()
	must(t, err)
	got, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	must(t, err)
	if len(got) != len(want) || got[0][0] != "id" || got[0][1] != "score" {
		t.Fatalf("got %d lines, beginning %.100s; want %d", len(got), table, len(want))
	}
	for i := 1; i < len(want); i++ {
		score, err := strconv.ParseFloat(got[i][1], 64)
		expected, _ := strconv.ParseFloat(want[i][1], 64)
		if err != nil || got[i][0] != want[i][0] || !(math.Abs(score-expected) <= 1e-5) {
			t.Fatalf("line %d is %v; want %v", i+1, got[i], want[i])
		}
	}
	return len(want) - 1
}

// line is a row of a table, by its columns' names.
type line map[string]string

func linesOf(t *testing.T, text []byte) (lines []line) {
	t.Helper()
	table, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	must(t, err)
	for _, row := range table[1:] {
		l := line{}
		for i, name := range table[0] {
			l[name] = row[i]
		}
		lines = append(lines, l)
	}
	return lines
}

// number is NaN for a cell that holds none.
func (l line) number(column string) float64 {
	v, err := strconv.ParseFloat(l[column], 64)
	if err != nil {
		return math.NaN()
	}
	return v
}
