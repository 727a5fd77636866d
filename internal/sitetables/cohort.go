package sitetables

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/table"
)

const exampleCohort = `diagnoses: {codes: {icd10: [K50, K51]}}
treatments: {names: [infliximab, vedolizumab]}
specialties: [gastroenterology]
age: {at_least: 18}
window: 2y`

const noClaims = "%s: there is no table of claims for the cohort definition to choose from"

// maxListBytes bounds the files that a cohort definition names, together.
const maxListBytes = 256 << 20

// readCohort returns nil when there is no definition, and none is needed.
func (r *reading) readCohort() (*recipe.ClaimsCohort, error) {
	if r.sent != nil {
		return r.sentCohort()
	}
	path := r.options.Cohort
	for _, name := range []string{"cohort.yaml", "cohort.yml"} {
		if _, err := os.Stat(filepath.Join(r.folder, name)); path == "" && r.folder != "" && !errors.Is(err, fs.ErrNotExist) {
			path = filepath.Join(r.folder, name)
		}
	}
	switch {
	case path == "" && r.has(claimsTable):
		return nil, fmt.Errorf("%s needs a cohort definition, which says which claims are relevant: write %s, such as\n\n%s",
			r.where(claimsTable), filepath.Join(r.folder, "cohort.yaml"), exampleCohort)
	case path == "":
		return nil, nil
	case !r.has(claimsTable):
		r.Account.Say(noClaims, path)
	}
	left := int64(recipe.MaxBytes)
	read := func(path string) ([]byte, error) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular() || info.Size() > left:
			return nil, fmt.Errorf("%s is not a regular file of at most %d bytes", path, left)
		}
		left, r.Files = left-info.Size(), append(r.Files, path)
		return os.ReadFile(path)
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	left = maxListBytes
	return recipe.ParseClaimsCohort(path, data, func(name string) ([]byte, error) {
		return read(filepath.Join(filepath.Dir(path), filepath.FromSlash(name)))
	})
}

// sentCohort is [reading.readCohort] for files in memory.
func (r *reading) sentCohort() (*recipe.ClaimsCohort, error) {
	f := r.sent.cohort
	switch {
	case f == nil && r.has(claimsTable):
		return nil, fmt.Errorf("%s needs a cohort definition, which says which claims are relevant: add a file such as\n\n%s", r.where(claimsTable), exampleCohort)
	case f == nil:
		return nil, nil
	case !r.has(claimsTable):
		r.Account.Say(noClaims, f.GetName())
	}
	left := maxListBytes
	return recipe.ParseClaimsCohort(f.GetName(), f.GetData(), func(name string) ([]byte, error) {
		data, ok := r.sent.lists[path.Base(name)]
		if !ok {
			return nil, fmt.Errorf("no list of codes called %.100q was sent: add it", path.Base(name))
		}
		if left -= len(data); left < 0 {
			return nil, errSentTooMuch
		}
		return data, nil
	})
}

// checkCohort notes the definition's digest, and refuses one that would give the model's
// covariates another meaning. cohort is nil for none.
func (r *reading) checkCohort(cohort *recipe.ClaimsCohort) error {
	if r.has(claimsTable) {
		r.Derivation.CohortDigest = digest(describe(cohort))
	} else if r.has(referralsTable) {
		r.Derivation.CohortDigest = digest("every referral within " + r.window.String())
	}
	read := []string{patientFlow, siteFlow}
	for _, m := range measures {
		read = append(read, m.name)
	}
	read = slices.DeleteFunc(read, func(name string) bool { return !r.modelReads(name) })
	name, want, got := r.options.Model.GetName(), r.options.Model.GetSiteDerivation().GetCohortDigest(), r.Derivation.GetCohortDigest()
	switch {
	case want == "" || want == got || len(read) == 0:
		return nil
	case got == "":
		return fmt.Errorf("model %s reads %s from claims or referrals, and there are none beside %s: give the folder with those tables, or train a model without them",
			name, table.List(read), r.where(historyTable))
	}
	return fmt.Errorf("model %s was trained with another cohort definition (%.19s, and this is %.19s), so %s would count other patients than it learned from: give the claims and the --cohort that it was trained with, or train it again",
		name, want, got, table.List(read))
}

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

// describe gives one text for definitions that differ only in layout, order, case or the
// spelling of a code. Saved models hold its digest, so it must not change.
func describe(c *recipe.ClaimsCohort) string {
	set := func(texts []string) []string {
		folded := make([]string, len(texts))
		for i, text := range texts {
			folded[i] = fold(text)
		}
		slices.Sort(folded)
		return slices.Compact(folded)
	}
	ranges := func(patterns []codes.Pattern) (texts []string) {
		for _, p := range patterns {
			p.Text = "" // What is left is the system and the range that it matches.
			texts = append(texts, fmt.Sprintf("%q", p))
		}
		return set(texts)
	}
	text := fmt.Sprintf("%q %v %v %s", set(c.Specialties), c.Youngest, c.Oldest, c.Window)
	for _, f := range []recipe.Feature{c.Diagnoses, c.Treatments} {
		text += fmt.Sprintf(" %q %q %q", ranges(f.Codes), ranges(f.Except), set(f.Names))
	}
	return text
}
