package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/store/storetest"
)

// startReplicas starts servers on one new database, each with its own first token.
func startReplicas(t *testing.T, postgres *storetest.Server, n int) (replicas []admin) {
	database := server.Database{URL: postgres.URL(), SecretFile: filepath.Join(t.TempDir(), "secret")}
	must(t, os.WriteFile(database.SecretFile, []byte(strings.Repeat("s", 32)), 0o600))
	for range n {
		replicas = append(replicas, serveWith(t, server.Config{Database: database}).admin(t))
	}
	return replicas
}

// comesTo waits until the model has a weight, or with 0 is gone. Meanwhile it must have the weight before.
func (a admin) comesTo(before, weight float64) {
	a.t.Helper()
	const ref = "risk"
	insist.Eventually(a.t, fmt.Sprint(ref, " gives ", weight), func() bool {
		p, err := a.ScoreRow(a.t.Context(), ref, row("a", 1.0), nil)
		if p.GetScore() != before && p.GetScore() != weight || err != nil && status.Code(err) != codes.NotFound {
			a.t.Fatalf("%s gave %v, %v", ref, p, err)
		}
		return p.GetScore() == weight
	})
}

// together runs do on every replica at once, and counts its successes.
func together(replicas []admin, do func(i int, a admin) error) int32 {
	var won atomic.Int32
	var all sync.WaitGroup
	for i, a := range replicas {
		all.Go(func() {
			if err := do(i, a); err == nil {
				won.Add(1)
			} else if status.Code(err) != codes.FailedPrecondition {
				a.t.Error(err)
			}
		})
	}
	all.Wait()
	return won.Load()
}

func (a admin) verifies(chains int) {
	a.t.Helper()
	conn := a.dial(a.t, client.WithToken(a.firstToken(a.t))).Conn()
	answer, err := accrualv1.NewAuditServiceClient(conn).VerifyAudit(a.t.Context(), &accrualv1.VerifyAuditRequest{})
	if must(a.t, err); len(answer.GetChains()) != chains || strings.Contains(answer.String(), "fault:") {
		a.t.Error(answer)
	}
}

func TestReplicasShareModelsAndSettleRaces(t *testing.T) {
	t.Parallel()
	r := startReplicas(t, storetest.Postgres(t), 3)
	if won := together(r, func(i int, a admin) error { return a.trust(partnerKey(byte(10+i)), "taken") }); won != 1 {
		t.Errorf("%d keys have one name", won)
	}
	// No step waits for a poll.
	must(t, r[0].trust(north, "north"))
	r[1].imports(packed(t, north, "1", times(1)), true)
	r[0].comesTo(0, 1)
	r[2].imports(packed(t, north, "2", times(2)), false)
	must(t, r[1].promote("risk@2"))
	r[0].comesTo(1, 2)

	rivals := [][]byte{packed(t, north, "3", times(3)), packed(t, north, "3", times(4)), packed(t, north, "3", times(5))}
	if won := together(r, func(i int, a admin) error { _, err := a.send(rivals[i]); return err }); won != 1 {
		t.Errorf("%d models have one version", won)
	}
	if won := together(r, func(_ int, a admin) error { return a.promote("risk@3") }); won != 3 {
		t.Errorf("%d promotions succeeded", won)
	}
	// The three were one change, so there are two to undo.
	if won := together(r, func(_ int, a admin) error { return a.rollback() }); won != 2 {
		t.Errorf("%d rollbacks succeeded", won)
	}
	if won := together(r[:2], func(i int, a admin) error {
		if i == 0 {
			return a.remove("risk@2")
		}
		err := a.alias("risk@2", "pilot")
		if status.Code(err) == codes.NotFound {
			return status.Error(codes.FailedPrecondition, "it is gone")
		}
		return err
	}); won != 1 {
		t.Errorf("of a removal and an alias to the same model, %d succeeded", won)
	}
	r[0].selects("risk", 1)
	file := r[0].backup()
	must(t, r[2].distrust("north"))
	r[0].comesTo(1, 0)
	r[1].verifies(3)

	// The same file restores on either back end, and to every replica.
	lone, other := serveWith(t, server.Config{}).admin(t), startReplicas(t, storetest.Postgres(t), 2)
	lone.restore(file)
	lone.selects("risk", 1)
	lone.verifies(4)
	other[0].restore(lone.backup())
	other[1].comesTo(0, 1)
	other[1].verifies(6)
}

func TestReplicasResumeAfterARestart(t *testing.T) {
	t.Parallel()
	postgres := storetest.Postgres(t)
	r := startReplicas(t, postgres, 2)
	must(t, r[0].trust(north, "north"))
	r[0].imports(packed(t, north, "1", times(1)), true)
	r[1].comesTo(0, 1)
	for i := range r {
		r[i].Client = r[i].dial(t, client.WithToken(r[i].firstToken(t)), client.WithRetryTime(0))
		r[i].RegistryServiceClient = accrualv1.NewRegistryServiceClient(r[i].Conn())
	}
	postgres.Stop()
	var answered int
	for _, a := range r {
		insist.Eventually(t, "calls are refused", func() bool {
			_, err := a.ScoreRow(t.Context(), "risk", row("a", 1.0), nil)
			if err == nil {
				answered++
			}
			return status.Code(err) == codes.Unavailable
		})
		wantStatus(t, a.promote("risk@1"), codes.Unavailable, "")
	}
	postgres.Start()
	for _, a := range r {
		insist.Eventually(t, "calls are answered", func() bool { return a.promote("risk@1") == nil })
	}
	r[1].verifies(2)
	// Every call that was answered during the outage is on record once.
	scored := -1
	for _, e := range r[0].trail(t, &accrualv1.QueryAuditRequest{Method: "Score", PageSize: 10_000}, 1) {
		if e.GetOutcome() == "OK" {
			scored++
		}
	}
	if scored != answered || answered == 0 {
		t.Errorf("%d calls were answered, and %d recorded", answered, scored)
	}
}
