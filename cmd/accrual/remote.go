package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/server/api"
)

// remoteScorer reads files here, and streams their subjects to a server.
type remoteScorer struct {
	client *client.Client
	stream *client.Stream
}

var errRemoteEngine = errors.New("--engine cannot go with --server: give it to accrual serve")

func (f *connectFlags) openRemote(ctx context.Context, address, model string) (fileScorer, error) {
	c, err := f.dial(address)
	if err != nil {
		return nil, err
	}
	var stream *client.Stream
	err = onServed(address, model, func(ref string) (err error) {
		stream, err = c.OpenStream(ctx, ref)
		return err
	})
	if err != nil {
		_ = c.Close()
		return nil, explain(address, err)
	}
	return remoteScorer{c, stream}, nil
}

// onServed takes a model's path to mean the served model with the same contents.
// A folder must be written with a slash, so that a name stays a name.
func onServed(address, model string, call func(ref string) error) error {
	if isServedName(model) {
		return call(model)
	}
	b, err := bundle.Open(model, barePlugin)
	if err != nil {
		return err
	}
	if err = call(b.Digest); status.Code(err) == codes.NotFound {
		return fmt.Errorf("%s does not serve %s (%s): copy it to the server's models folder, or give the name of a served model", address, model, b.Digest)
	}
	return err
}

func isServedName(model string) bool {
	info, err := os.Stat(model)
	return !strings.ContainsAny(model, `/\`) && (err != nil || info.IsDir())
}

func (r remoteScorer) Model() *accrualv1.Model { return r.stream.Model }

func (r remoteScorer) Close() {
	r.stream.Close()
	_ = r.client.Close()
}

func (r remoteScorer) Score(ctx context.Context, options *accrualv1.ScoreOptions, in api.Files, emit func([]*accrualv1.Prediction) error) (account *records.Account, err error) {
	subject, err := api.SubjectOf(r.Model(), in.Input)
	if err != nil {
		return nil, err
	}
	err = r.stream.Run(func(send func(*accrualv1.ScoreStreamRequest) error) (err error) {
		u := upload{model: r.Model(), options: options, send: send,
			limit: api.SubjectLimit(len(r.Model().GetFeatures()), len(r.Model().GetOutputs()), options.GetExplain())}
		switch subject {
		case recipe.Patient:
			needs := pipeline.Needs(u.model)
			needs.Only = in.Only
			account, err = in.Patients(ctx, needs, u.patients)
		case recipe.Site:
			account, err = in.Sites(ctx, pipeline.Needs(u.model), u.sites)
		default:
			account, err = in.Rows(ctx, u.model, u.rows)
		}
		return err
	}, emit)
	return account, err
}

// upload cuts what the readers give into requests of at most limit subjects.
type upload struct {
	model   *accrualv1.Model
	options *accrualv1.ScoreOptions
	send    func(*accrualv1.ScoreStreamRequest) error
	limit   int
	// narrow is used again, since send encodes at once.
	narrow []float32
}

func (u *upload) patients(batch []*accrualv1.Patient, account *records.Account) error {
	if u.model.GetReadsVisits() && account.Visits == 0 {
		return features.ErrNoVisits
	}
	// The server judges the whole input by its systems, as a local run does.
	options := proto.CloneOf(u.options)
	options.CompleteSystems, options.NoOtherSystems = append(options.CompleteSystems, account.Systems()...), true
	for len(batch) > 0 {
		n := 1
		for subjects := max(1, len(batch[0].GetVisits())); n < len(batch); n++ {
			if subjects += max(1, len(batch[n].GetVisits())); subjects > u.limit {
				break
			}
		}
		if err := u.send(&accrualv1.ScoreStreamRequest{Options: options, Patients: batch[:n]}); err != nil {
			return err
		}
		batch = batch[n:]
	}
	return nil
}

func (u *upload) sites(batch []*accrualv1.Site) error {
	for part := range slices.Chunk(batch, u.limit) {
		if err := u.send(&accrualv1.ScoreStreamRequest{Options: u.options, Sites: part}); err != nil {
			return err
		}
	}
	return nil
}

// rows names no columns, since they are in the order that the stream has told of.
func (u *upload) rows(rows *records.Rows) error {
	width := len(u.model.GetFeatures())
	for from := 0; from < len(rows.IDs); from += u.limit {
		to := min(from+u.limit, len(rows.IDs))
		values, exact := rows.Values[from*width:to*width], false
		table := &accrualv1.Table{Rows: uint32(to - from), Ids: rows.IDs[from:to], Values: &accrualv1.Table_Float64{Float64: numeric.Bytes(values)}}
		if u.narrow, exact = numeric.Narrow(u.narrow[:0], values); exact {
			table.Values = &accrualv1.Table_Float32{Float32: numeric.Bytes(u.narrow)}
		}
		if rows.Exposure != nil {
			table.Exposure = rows.Exposure[from:to]
		}
		if err := u.send(&accrualv1.ScoreStreamRequest{Options: u.options, Table: table}); err != nil {
			return err
		}
	}
	return nil
}
