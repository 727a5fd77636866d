package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/durable"
	"github.com/accrual/accrual/server/backup"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write. It holds the audit trail's keys: keep it as private as the data folder."`
	adminFlags
}

func (c *backupCommand) Run(ctx context.Context) error {
	if info, err := os.Stat(c.File); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !backup.Is(c.File)) {
		return fmt.Errorf("%s exists and is not a backup: choose another name", c.File)
	}
	ctx, stop := untilSignal(ctx) // So that the unfinished file is removed.
	defer stop()
	file, err := durable.Begin(c.File)
	if err != nil {
		return err
	}
	defer file.Discard()
	err = c.withServer(ctx, func(conn *client.Client) error {
		stream, err := accrualv1.NewBackupServiceClient(conn.Conn()).Backup(ctx, &accrualv1.BackupRequest{})
		if err != nil {
			return err
		}
		return backup.Check(io.TeeReader(backup.Join(nil, stream.Recv), file))
	})
	if err != nil {
		return err
	}
	return file.Commit()
}

type restoreCommand struct {
	File         string `arg:"" help:"A file that accrual backup wrote."`
	WithoutAudit bool   `help:"Leave out the backup's audit trail."`
	adminFlags
}

func (c *restoreCommand) Run(ctx context.Context) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	c.creates = true
	return c.withServer(ctx, func(conn *client.Client) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := accrualv1.NewBackupServiceClient(conn.Conn()).Restore(ctx)
		if err == nil {
			err = sendChunks(file, func(chunk []byte) error {
				return stream.Send(&accrualv1.RestoreRequest{Chunk: chunk, WithoutAudit: c.WithoutAudit})
			})
		}
		if err != nil {
			return err
		}
		result, err := stream.CloseAndRecv()
		if err != nil {
			return err
		}
		warn(result.GetWarnings())
		fmt.Fprintf(os.Stderr, "restored the backup of %s (rows of state: %d; groups added to the audit trail: %d)\n",
			result.GetCreated(), result.GetRows(), result.GetAuditGroups())
		return nil
	})
}
