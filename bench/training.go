//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
)

const (
	heldOutRows = 20_000
	// aucTolerance is how far below the peer's a timed model's held-out AUC may be.
	aucTolerance = 0.01
)

// learner is a plugin and its peer, whose defaults ask for the same model.
type learner struct {
	work, plugin, peer string
	target             float64
	sizes              []int
}

var learners = []learner{
	{"Cross-validated LASSO", "linear", "glmnet", 2, []int{1900, 19_000}},
	{"Forest of 500 trees", "forest", "ranger", 2, []int{1900, 19_000}},
	{"SVM with probabilities", "svm", "e1071", 2, []int{1900}},
	{"Boosting, 100 trees of depth 6", "xgboost", "xgboost", 1, []int{1900, 19_000, 190_000}},
}

// training compares each learner and the bootstrap with its peer, and then times
// whole studies.
func (b *bench) training() error {
	defer os.RemoveAll(b.input())
	if err := os.MkdirAll(b.input("models"), 0o700); err != nil {
		return err
	}
	s, err := b.start(accrual, b.input("models"))
	if err != nil {
		return err
	}
	defer s.stop()
	fmt.Println("\n| Work | Rows | Data | Target | Peer | `accrual train` | `Train` call | AUC, and the peer's |\n|---|--:|---|--:|---|---|---|---|")
	for _, l := range learners {
		for _, n := range l.sizes {
			for _, p := range populations {
				if work := fmt.Sprintf("%s | %d | %s", l.work, n, p.name); strings.Contains(work, b.Only) {
					if err := b.learn(work, l, p, n, s); err != nil {
						return err
					}
				}
			}
		}
	}
	if err := b.bootstraps(); err != nil {
		return err
	}
	return b.studies()
}

func (b *bench) trained() string { return b.input("trained.accrual") }

// oneFit is a recipe with no cutoff, and so with no cross-validation around the fit.
func oneFit(plugin string) string {
	return fmt.Sprintf("name: bench\nsubject: row\nstages: [{name: only, plugin: %s}]\n", plugin)
}

// learn prints one row of the table.
func (b *bench) learn(work string, l learner, p population, n int, s *server) error {
	train, err := b.simulateRows(p, b.input("train"), n, 1)
	if err != nil {
		return err
	}
	test, err := b.simulateRows(p, b.input("test"), heldOutRows, 2)
	if err != nil {
		return err
	}
	if err := errors.Join(train.pack(train.values), test.pack(test.values)); err != nil {
		return err
	}
	var ours, theirs float64
	var scored []byte
	// check scores a model unless it is the one that was scored last.
	check := func(model []byte) error {
		if !bytes.Equal(model, scored) {
			if err := os.WriteFile(b.trained(), model, 0o600); err != nil {
				return err
			}
			scores, err := b.scoreRows(test)
			if err != nil {
				return err
			}
			if ours, err = auc(test.labels, scores); err != nil {
				return err
			}
		}
		if scored = model; !(ours >= theirs-aucTolerance) {
			return fmt.Errorf("the held-out AUC is %.4f, and that of %s is %.4f", ours, l.peer, theirs)
		}
		return nil
	}
	seconds, err := b.medians(work, []string{l.peer, "train", "Train"}, func(i int) (float64, error) {
		switch i {
		case 0:
			seconds, scores, err := b.peerFit(l.peer, train, test, width)
			if err == nil {
				theirs, err = auc(test.labels, scores)
			}
			// A peer that learned nothing would let any model pass.
			if err == nil && theirs < 0.7 {
				err = fmt.Errorf("its held-out AUC is only %.4f", theirs)
			}
			return seconds, err
		case 1:
			took, err := b.trainRows(l.plugin, train)
			if err != nil {
				return 0, err
			}
			model, err := os.ReadFile(b.trained())
			return took.cpu / 1e6, errors.Join(err, check(model))
		}
		return b.trainOn(s, l.plugin, train, check)
	})
	if err != nil {
		return err
	}
	fmt.Printf("| %s | %g× | %s %s s | %s | %s | %.3f, %.3f |\n", work, l.target, l.peer, round(seconds[0]),
		beside(seconds[1], seconds[0], l.target), beside(seconds[2], seconds[0], l.target), ours, theirs)
	return nil
}

// trainRows runs `accrual train`, which writes b.trained().
func (b *bench) trainRows(plugin string, l *labelled) (cost, error) {
	recipe := b.input("recipe.yaml")
	if err := os.WriteFile(recipe, []byte(oneFit(plugin)), 0o600); err != nil {
		return cost{}, err
	}
	took, _, err := b.command(nil, "train", recipe, l.table, "--labels", l.labelsFile, "--out", b.trained(), "--seed", fmt.Sprint(b.Seed))
	return took, err
}

// trainOn returns the server's mean CPU seconds for a call. The time of a plugin
// that has ended comes in coarse ticks, so short calls are repeated.
func (b *bench) trainOn(s *server, plugin string, l *labelled, check func(model []byte) error) (float64, error) {
	c, err := s.dial("")
	if err != nil {
		return 0, err
	}
	defer c.Close()
	options := &accrualv1.TrainOptions{
		Recipe: &accrualv1.RecipeSource{Source: &accrualv1.RecipeSource_Text{Text: oneFit(plugin)}},
		Job:    &accrualv1.JobOptions{Seed: uint64(b.Seed)},
	}
	before, err := s.cpuTimeEver()
	if err != nil {
		return 0, err
	}
	for calls := 1; ; calls++ {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		_, model, err := c.Train(ctx, options, l.feed, nil)
		if cancel(); err != nil {
			return 0, err
		}
		after, err := s.cpuTimeEver()
		if err := errors.Join(err, check(model)); err != nil || after-before >= b.Duration {
			return (after - before).Seconds() / float64(calls), err
		}
	}
}

// peerFit returns the CPU seconds of a peer's fit, and its answers for test.
func (b *bench) peerFit(peer string, train, test *labelled, columns int) (seconds float64, answers []float64, err error) {
	output := b.input("answers.f32")
	args := []string{train.packed, test.packed, fmt.Sprint(columns), fmt.Sprint(b.Seed), output}
	cmd := b.script("r", "Rscript", "learn.R", append([]string{peer}, args...)...)
	if peer == "xgboost" {
		cmd = b.python(peer, "boost.py", args...)
	}
	printed, err := cmd.Output()
	if err != nil {
		return 0, nil, err
	}
	floats, readErr := readFloats(output)
	for _, v := range floats {
		answers = append(answers, float64(v))
	}
	seconds, err = strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
	return seconds, answers, errors.Join(err, readErr, os.Remove(output))
}

// scoreRows returns the scores of b.trained().
func (b *bench) scoreRows(l *labelled) (scores []float64, err error) {
	_, out, err := b.command(nil, "score", b.trained(), l.table)
	if err != nil {
		return nil, err
	}
	_, rows, _ := strings.Cut(string(out), "\n")
	for line := range strings.Lines(rows) {
		score, err := strconv.ParseFloat(strings.Split(strings.TrimSpace(line), ",")[1], 64)
		if err != nil {
			return nil, err
		}
		scores = append(scores, score)
	}
	return scores, nil
}

func auc(labels, scores []float64) (float64, error) {
	e, err := evaluate.Binary(context.Background(), []evaluate.Run{{Labels: labels, Scores: scores}}, evaluate.Options{Brief: true, Resamples: 1})
	return evaluate.Find(e, "auc").GetValue(), err
}
