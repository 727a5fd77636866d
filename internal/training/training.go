// Package training fits a recipe to labelled subjects, and judges models on them.
// It alone makes folds: whatever is learned from labels or from the spread of the
// features is learned inside each, and a patient is never on both sides of one.
package training

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/numeric/parallel"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
)

// ShareablePatients is the fewest that a leaf or a feature of a shareable model rests on.
const ShareablePatients = evaluate.FewestPatients

// Plugins reaches the model types.
type Plugins interface {
	pipeline.Loader
	// StartTrainer starts a process that ends with ctx, or when it is closed.
	StartTrainer(ctx context.Context, plugin string) (Trainer, error)
}

// Trainer is one plugin's process for one job.
type Trainer interface {
	// What it loads lasts no longer than it does.
	pipeline.Loader
	Can(pluginv1.Capability) bool
	Upload(*pluginv1.TrainHeader, Chunks) (Learner, error)
	// LoadPrior loads a model for fits to shrink toward, and returns its id.
	LoadPrior(header *pluginv1.LoadHeader, file []byte) (uint64, *pluginv1.ModelInfo, error)
	Close()
}

// Chunks is the rows of a table, in parts that each fit a message. The next part overwrites each.
type Chunks = iter.Seq[*pluginv1.TrainRows]

// Learner is a trainer that holds one table. It is safe for concurrent use.
type Learner interface {
	// Fit gives the fit its id, and returns the file if the fit asks for it.
	Fit(ctx context.Context, fit *pluginv1.Fit, progress func(done float64)) (*pluginv1.FitResult, []byte, error)
}

// ParamError is a learner's refusal of a fit. Param is empty if it blames none.
type ParamError struct {
	Param string
	Err   error
}

func (e *ParamError) Error() string { return e.Err.Error() }

func (e *ParamError) Unwrap() error { return e.Err }

// Job is one training, evaluation or comparison. It must be closed.
type Job struct {
	plugins Plugins
	options *accrualv1.JobOptions
	// minPatients is ShareablePatients, or 0.
	minPatients int
	meter       meter
	// slots bounds the fits whose messages are in memory.
	slots chan struct{}

	trainers map[string]Trainer
	learners map[upload]Learner

	mu       sync.Mutex
	warnings []string
	// leftOut has the warnings about labels that were not used.
	leftOut []string
}

// upload is one table in one plugin.
type upload struct {
	plugin string
	matrix *matrix
}

// NewJob starts no process yet. progress is called by one goroutine at a time.
func NewJob(plugins Plugins, options *accrualv1.JobOptions, shareable bool, progress func(*accrualv1.Progress)) *Job {
	j := &Job{
		plugins: plugins, options: options, meter: meter{report: progress}, slots: make(chan struct{}, runtime.GOMAXPROCS(0)+1),
		trainers: map[string]Trainer{}, learners: map[upload]Learner{},
	}
	if shareable {
		j.minPatients = ShareablePatients
	}
	return j
}

// Close returns once the job's processes have ended.
func (j *Job) Close() {
	j.meter.close()
	for _, t := range j.trainers {
		t.Close()
	}
}

// learner starts a plugin and uploads a table, each only once. It is for one
// goroutine at a time.
func (j *Job) learner(ctx context.Context, plugin string, d *Data, task pluginv1.Task) (_ Learner, takesMissing bool, err error) {
	t, err := j.trainer(ctx, plugin)
	if err != nil {
		return nil, false, err
	}
	key := upload{plugin, d.matrix}
	if j.learners[key] == nil {
		j.learners[key], err = t.Upload(d.header(task), d.chunks)
	}
	return j.learners[key], t.Can(pluginv1.Capability_CAPABILITY_TRAIN_WITH_MISSING), err
}

func (j *Job) trainer(ctx context.Context, plugin string) (Trainer, error) {
	if j.trainers[plugin] == nil {
		t, err := j.plugins.StartTrainer(ctx, plugin)
		if err != nil {
			return nil, err
		}
		j.trainers[plugin] = t
	}
	return j.trainers[plugin], nil
}

// nearby loads each stage in its trainer's process, if the job has one.
type nearby struct{ *Job }

func (n nearby) Load(ctx context.Context, plugin string, header *pluginv1.LoadHeader, file []byte) (pipeline.Scorer, error) {
	if t := n.trainers[plugin]; t != nil {
		return t.Load(ctx, plugin, header, file)
	}
	return n.plugins.Load(ctx, plugin, header, file)
}

func (j *Job) warn(lines ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, line := range lines {
		if !slices.Contains(j.warnings, line) {
			j.warnings = append(j.warnings, line)
		}
	}
}

// warnLeftOut tells of labels that were not used.
func (j *Job) warnLeftOut(line string) {
	j.warn(line)
	j.leftOut = append(j.leftOut, line)
}

// Warnings returns those of the job so far.
func (j *Job) Warnings() []string { return j.warnings }

// measureOptions returns how the job measures a model with this cutoff, or with none.
func (j *Job) measureOptions(cutoff *recipe.Cutoff) evaluate.Options {
	o := evaluate.Options{Seed: j.options.GetSeed(), MinutesPerChart: j.options.GetMinutesPerChart(), Shares: j.options.GetGateShares()}
	if cutoff != nil && cutoff.Sensitivity != nil {
		o.Sensitivity = *cutoff.Sensitivity
	}
	return o
}

// each runs one more task than there are cores, since a task waits for its plugin.
func each(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	return parallel.Try(ctx, runtime.GOMAXPROCS(0)+1, n, task)
}
