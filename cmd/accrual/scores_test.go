package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"
)

const (
	exampleScores = examples + "/expected-scores.csv"
	exampleDate   = "--as-of=2026-01-01"
)

// everyWay scores on each engine, in the command's own process and on a server.
func everyWay(t *testing.T, models, model, records, expected string, flags ...string) (subjects int) {
	best := "go"
	if runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 {
		best = "avx2"
	}
	for flag, engine := range map[string]string{"auto": best, "go": "go", "leaves": "leaves"} {
		s := startServer(t, models, "--engine", flag)
		if listed := output(t, "accrual", "models", "--server", s.address, "--json"); !bytes.Contains(listed, fmt.Appendf(nil, `"engine":%q`, engine)) {
			t.Errorf("--engine %s serves %s", flag, listed)
		}
		local := output(t, "accrual", append([]string{"score", model, records, "--engine", flag}, flags...)...)
		subjects = wantScores(t, local, expected)
		if remote := output(t, "accrual", append([]string{"score", model, records, "--server", s.address}, flags...)...); !bytes.Equal(local, remote) {
			t.Errorf("with --engine %s, the server's output differs", flag)
		}
	}
	return subjects
}

func TestExample(t *testing.T) {
	t.Parallel()
	everyWay(t, examples+"/models", examples+"/models/ra-screen", examples+"/records", exampleScores, exampleDate)
}

func TestRealPatients(t *testing.T) {
	t.Parallel()
	data := root + "/../shared/data/diabetes-130"
	if _, err := os.Stat(data); err != nil {
		t.Skip("needs the public diabetes-130 data in ../shared/data")
	}
	if n := everyWay(t, data+"/cardiology", data+"/cardiology/model.yaml", data+"/records", data+"/cardiology/expected-scores.csv"); n != 38_675 {
		t.Errorf("compared %d scores", n)
	}
}

func TestGrpcurl(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("grpcurl"); err != nil {
		t.Skip("needs grpcurl on PATH")
	}
	s := startServer(t, examples+"/models")
	request, err := os.ReadFile(examples + "/request.json")
	must(t, err)
	var resp struct {
		Predictions []struct {
			ID    string
			Score float64
		}
	}
	must(t, json.Unmarshal(output(t, "grpcurl", "-plaintext", "-d", string(request), s.address, "accrual.v1.ScoringService/ScoreBatch"), &resp))
	table := []byte("id,score\n")
	for _, p := range resp.Predictions {
		table = fmt.Appendf(table, "%s,%v\n", p.ID, p.Score)
	}
	wantScores(t, table, exampleScores)
	if health := output(t, "grpcurl", "-plaintext", s.address, "grpc.health.v1.Health/Check"); !bytes.Contains(health, []byte(`"SERVING"`)) {
		t.Errorf("health is %s", health)
	}
}

func TestTritonClient(t *testing.T) {
	t.Parallel()
	if exec.Command("python3", "-c", "import tritonclient.grpc").Run() != nil {
		t.Skip("needs a python3 with tritonclient on PATH")
	}
	s := startServer(t, examples+"/models")
	features := filepath.Join(t.TempDir(), "features.csv")
	must(t, os.WriteFile(features, output(t, "accrual", "features", examples+"/models/ra-screen", examples+"/records", exampleDate), 0o600))
	wantScores(t, output(t, "python3", examples+"/triton.py", s.address, "ra-screen", features), exampleScores)
}

func TestOutsidePlugin(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output(t, "go", "build", "-o", filepath.Join(dir, "sum"+strings.TrimSpace(string(output(t, "go", "env", "GOEXE")))), examples+"/sum-plugin")
	for name, text := range map[string]string{
		"model.yaml":  "name: total\nstages: [{name: total, plugin: sum, file: columns.txt}]",
		"columns.txt": "a b",
		"rows.csv":    "b,a\n1,2.5\n",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if got := output(t, "accrual", "score", dir, filepath.Join(dir, "rows.csv"), "--plugins", dir); !bytes.HasSuffix(got, []byte("\n1,3.5,,,\n")) {
		t.Errorf("got %s", got)
	}
}
