package host

import (
	"bytes"
	"context"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
)

// trial is a fitted file that is loaded in the process that trained it. Its calls have
// no queue and no second try, and the trainer's watch bounds them.
type trial struct {
	*model
	trainer *trainer
}

// Load spares the start of another process. A dropped-in plugin gets one even so, since
// its file might load only where a fit has left something behind.
func (t *trainer) Load(ctx context.Context, plugin string, header *pluginv1.LoadHeader, file []byte) (pipeline.Scorer, error) {
	s := &supervisor{host: t.host, name: t.name, process: t.process}
	if plugin != t.name || s.droppedIn() {
		return t.host.Load(ctx, plugin, header, file)
	}
	kept, err := t.host.newSpool(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	defer kept.Close()
	m := trial{&model{supervisor: s, id: t.models.Add(1), header: header, file: kept}, t}
	if err := m.call(ctx, func(l *lane) error { return l.load(m.model) }); err != nil {
		return nil, err
	}
	return m, nil
}

// call waits for one of the process's streams.
func (m trial) call(ctx context.Context, do func(*lane) error) error {
	t := m.trainer
	l := &lane{supervisor: m.supervisor, process: t.process}
	select {
	case l.stream = <-t.streams:
		defer func() { t.streams <- l.stream }()
	case <-ctx.Done():
		return ctx.Err()
	case <-t.ended:
		return t.end
	}
	t.sends.Add(1)
	defer t.sends.Add(-1)
	err := do(l)
	if _, broken := err.(brokenError); broken { //nolint:errorlint // It is never wrapped.
		return t.fail(err)
	}
	t.heard.Add(1)
	return err
}

// ask sends a batch at a time, so that the watch hears of progress.
func (m trial) ask(ctx context.Context, kind kind, matrix numeric.Matrix, exposure []float64) (answer, error) {
	jobs := m.cut(kind, matrix, exposure)
	for _, j := range jobs {
		if err := ctx.Err(); err != nil {
			return answer{}, err
		}
		err := m.call(ctx, func(l *lane) error {
			l.batch, l.started = []*job{j}, time.Now()
			return l.call()
		})
		if err != nil {
			return answer{}, err
		}
	}
	return join(jobs), nil
}

func (m trial) Score(ctx context.Context, matrix numeric.Matrix, exposure []float64) (pipeline.Scores, error) {
	a, err := m.ask(ctx, score, matrix, exposure)
	return pipeline.Scores{Outputs: a.values, Margins: a.margins}, err
}

func (m trial) Explain(ctx context.Context, matrix numeric.Matrix, exposure []float64) (pipeline.Explanation, error) {
	a, err := m.ask(ctx, explain, matrix, exposure)
	return pipeline.Explanation{Contributions: a.values, Scale: a.scale, Exact: a.exact}, err
}

func (m trial) Ready() bool { return m.trainer.process.ctx.Err() == nil }

func (m trial) Close() { m.supervisor.unload(m.trainer.process, m.model) }
