package server_test

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func bundle(id string) string {
	return fmt.Sprintf(`{"resourceType": "Bundle", "type": "collection", "entry": [
		{"resource": {"resourceType": "Condition", "subject": {"reference": "urn:uuid:1"}, "recordedDate": "2025-01-01",
			"code": {"coding": [{"system": "http://snomed.info/sct", "code": "69896004"}, {"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "M05.9"}]}}},
		{"resource": {"resourceType": "Condition", "subject": {"reference": "urn:uuid:1"}, "recordedDate": "2025-01-01",
			"verificationStatus": {"coding": [{"code": "refuted"}]}, "code": {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "M05.9"}]}}},
		{"fullUrl": "urn:uuid:1", "resource": {"resourceType": "Patient", "id": %q, "birthDate": "1975-01-01"}},
		{"resource": {"resourceType": "MedicationRequest", "status": "active", "intent": "order", "subject": {"reference": "urn:uuid:1"}, "authoredOn": "1992",
			"medicationCodeableConcept": {"coding": [{"system": "http://www.nlm.nih.gov/research/umls/rxnorm", "code": "6851"}]}}}]}`, id)
}

func TestFHIRBundles(t *testing.T) {
	s := serve(t, screen)
	p, err := s.ScoreBundle(t.Context(), "screen", []byte(bundle("007")), asOf)
	wantLines(t, []*accrualv1.Prediction{p}, err, "007 160 POSITIVE fhir")
	predictions, err := s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "screen", Options: asOf, FhirBundles: []string{
		bundle("a")[:300], `{"resourceType": "Bundle"}`, bundle("b"),
	}})
	wantLines(t, predictions, err, "InvalidArgument: fhir_bundle:…", "InvalidArgument: fhir_bundle holds 0 patients…", "b 160 POSITIVE fhir")
}

func TestVisits(t *testing.T) {
	s := serve(t, files{
		"model.yaml": "name: visits\nsubject: visit\nfeatures: [{name: n, codes: {icd10: G40}}]\nstages: [{name: s, plugin: fake, file: w.json}]",
		"w.json":     fakeplugin.Named("n"),
	})
	p := patient("p", 50, "icd10 G40 2020-01-01", "icd10 G40 2022-01-01")
	p.Visits = []*accrualv1.Visit{{Id: "late", Date: "2023-01-01"}, {Id: "early", Date: "2021-01-01"}}
	predictions, err := s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "visits", Options: asOf, Patients: []*accrualv1.Patient{p}})
	wantLines(t, predictions, err, "early 1", "late 2")
	if first := predictions[0]; first.GetPatientId() != "p" || first.GetAsOf() != "2021-01-01" {
		t.Errorf("got %v", first)
	}
	_, err = s.ScorePatient(t.Context(), "visits", p, asOf)
	wantStatus(t, err, codes.InvalidArgument, "the patient has 2")
}
