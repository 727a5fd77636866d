package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
)

// ChunkBytes is the size of the pieces in which a model's file travels.
const ChunkBytes = 1 << 20

// Trainer is a Plugin that can fit models.
type Trainer interface {
	// Fit learns one model from part of the data. It is called once for each
	// fit, in turn, with the same data. prior is nil unless the fit names one.
	// The file is needed only when the fit asks for it.
	Fit(ctx context.Context, data *Dataset, fit *pluginv1.Fit, prior Model, progress func(done float64)) (result *pluginv1.FitResult, file []byte, err error)
}

// Dataset is the rows that every fit of a training job draws on.
type Dataset struct {
	Task    pluginv1.Task
	Columns []*pluginv1.Input
	// Values holds the rows one after another. NaN is a missing value.
	Values []float64
	// Labels has one entry for each row. So has each of the others, or it is nil.
	Labels, Weights, Exposure []float64
	Groups                    []uint32
}

func (d *Dataset) add(rows *pluginv1.TrainRows) error {
	b, err := unpack(rows.GetMatrix(), nil, len(d.Columns))
	if err != nil {
		return err
	}
	d.Values = append(d.Values, b.Float64...)
	for _, v := range b.Float32 {
		d.Values = append(d.Values, float64(v))
	}
	d.Labels = append(d.Labels, rows.GetLabels()...)
	d.Weights = append(d.Weights, rows.GetWeights()...)
	d.Exposure = append(d.Exposure, rows.GetExposure()...)
	d.Groups = append(d.Groups, rows.GetGroups()...)
	return nil
}

// check makes sure that a trainer can index the data with the fit's numbers.
func (d *Dataset) check(rows int, fit *pluginv1.Fit) error {
	if len(d.Labels) != rows || len(d.Values) != rows*len(d.Columns) {
		return fmt.Errorf("the data has %d values and %d labels, and its header promised %d rows", len(d.Values), len(d.Labels), rows)
	}
	for _, n := range []int{len(d.Weights), len(d.Exposure), len(d.Groups)} {
		if n != 0 && n != rows {
			return errors.New("weights, exposure and groups must each be given for every row or for none")
		}
	}
	used := slices.Concat(fit.GetRows(), fit.GetHeldOut())
	if len(used) > 0 && int(slices.Max(used)) >= rows {
		return fmt.Errorf("the fit names row %d of %d", slices.Max(used), rows)
	}
	if n := len(fit.GetFolds()); n != 0 && n != len(fit.GetRows()) {
		return fmt.Errorf("the fit has %d folds for %d rows", n, len(fit.GetRows()))
	}
	for i, c := range fit.GetColumns() {
		if extra := c.GetExtra(); extra != nil && len(extra.GetValues()) != len(used) {
			return fmt.Errorf("column %d of the fit has %d values for %d rows", i, len(extra.GetValues()), len(used))
		} else if extra == nil && int(c.GetIndex()) >= len(d.Columns) {
			return fmt.Errorf("the fit names column %d of %d", c.GetIndex(), len(d.Columns))
		}
	}
	return nil
}

func (s *service) Train(stream pluginv1.PluginService_TrainServer) error {
	trainer, ok := s.plugin.(Trainer)
	if !ok {
		return status.Error(codes.Unimplemented, "this plugin cannot train")
	}
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	header := first.GetHeader()
	if header == nil {
		return errors.New("training must begin with its header")
	}
	data := &Dataset{Task: header.GetTask(), Columns: header.GetColumns()}
	for {
		req, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case req.GetFit() == nil:
			err = data.add(req.GetRows())
		default:
			last := &pluginv1.TrainResponse{FitId: req.GetFit().GetId()}
			if result, err := s.fit(stream, trainer, data, int(header.GetRows()), req.GetFit()); err != nil {
				last.Part = &pluginv1.TrainResponse_Error{Error: diagnose(err)}
			} else {
				last.Part = &pluginv1.TrainResponse_Result{Result: result}
			}
			err = stream.Send(last)
		}
		if err != nil {
			return err
		}
	}
}

// fit runs one fit, and sends everything about it but the result.
func (s *service) fit(stream pluginv1.PluginService_TrainServer, trainer Trainer, data *Dataset, rows int, fit *pluginv1.Fit) (*pluginv1.FitResult, error) {
	if err := data.check(rows, fit); err != nil {
		return nil, err
	}
	var prior Model
	if fit.PriorModelId != nil {
		m, err := s.model(fit.GetPriorModelId())
		if err != nil {
			return nil, err
		}
		prior = m.Model
	}
	// A trainer reports from any goroutine, and a stream takes one sender.
	var sending sync.Mutex
	result, file, err := trainer.Fit(stream.Context(), data, fit, prior, func(done float64) {
		sending.Lock()
		defer sending.Unlock()
		// A broken stream cancels the fit's context.
		_ = stream.Send(&pluginv1.TrainResponse{FitId: fit.GetId(), Part: &pluginv1.TrainResponse_Progress{Progress: done}})
	})
	if err != nil || !fit.GetReturnModel() {
		return result, err
	}
	for chunk := range slices.Chunk(file, ChunkBytes) {
		if err := stream.Send(&pluginv1.TrainResponse{FitId: fit.GetId(), Part: &pluginv1.TrainResponse_ModelChunk{ModelChunk: chunk}}); err != nil {
			return nil, err
		}
	}
	return result, nil
}
