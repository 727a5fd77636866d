package study

import (
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/review"
)

// state is all of a study that is not in a row of its own. Its JSON is a stored format.
type state struct {
	Created  time.Time                      `json:"created"`
	Settings *accrualv1.StudySettings       `json:"settings"`
	Members  map[string]accrualv1.StudyRole `json:"members"`
	// Recipe is the name of what refits fit. Without one they adapt Start.
	Recipe   string   `json:"recipe"`
	Variants []string `json:"variants"`
	// Start is the model that the study began from, and Model its name. Served tells
	// that the caller never had its file.
	Start  version `json:"start"`
	Model  string  `json:"model"`
	Served bool    `json:"served"`
	// Signer is that model's key, if it is signed.
	Signer []byte `json:"signer,omitempty"`
	// Rows tells that the records are ready rows.
	Rows bool `json:"rows"`

	// Reviewed and Eligible count within the cohort.
	Patients int `json:"patients"`
	Excluded int `json:"excluded"`
	Reviewed int `json:"reviewed"`
	Eligible int `json:"eligible"`
	// Loads and Erasures count the changes to the records, and Joins the loads that added to the cohort.
	Loads    int `json:"loads"`
	Joins    int `json:"joins"`
	Erasures int `json:"erasures"`
	// LoadEnds is when a load that promised more is taken to be over.
	LoadEnds time.Time `json:"load_ends,omitzero"`

	Turns int64 `json:"turns"`
	// Owed is how many random charts are due, and DrawnTo the highest lot in the sample.
	Owed    float64 `json:"owed"`
	DrawnTo int64   `json:"drawn_to"`
	// DrawFrom is a lot below which all of the cohort is in the sample.
	DrawFrom int64       `json:"draw_from"`
	Plan     review.Plan `json:"plan"`

	// Unlearned counts the labels since the last refit, and Urgent the changes that ask
	// for one at once. Refit is the token of the job under way, or 0.
	Unlearned int   `json:"unlearned"`
	Urgent    int   `json:"urgent"`
	Refit     int64 `json:"refit"`
	Versions  int   `json:"versions"`
	// Chosen is the last version that was promoted. It is live once it has ranked the cohort.
	Chosen    version    `json:"chosen"`
	Screening *screening `json:"screening"`
	Ranked    screening  `json:"ranked"`
	// Cursor is a position in the ranking before which every chart has been handed out.
	Cursor int `json:"cursor"`
	// Withdrawn tells that an erasure took the cutoff away, and that another is on its way.
	Withdrawn bool `json:"withdrawn"`

	// A problem is how the last job ended, and a wait is why the present one will be tried again.
	RefitProblem     string `json:"refit_problem"`
	RefitWait        string `json:"refit_wait"`
	ScreeningProblem string `json:"screening_problem"`
	ScreeningWait    string `json:"screening_wait"`
}

// abandonJobs makes the jobs under way come to nothing. Saving begins them again.
func (st *state) abandonJobs() {
	st.Refit, st.Screening, st.RefitWait, st.ScreeningWait = 0, nil, "", ""
}

// version is one of a study's models. The zero one is random order.
type version struct {
	Number int `json:"number"`
	// Digest names its file.
	Digest string            `json:"digest"`
	Cutoff *accrualv1.Cutoff `json:"cutoff"`
	// Joins is the study's when Cutoff was set, or 0 if the sample had not caught up with them.
	Joins int `json:"joins"`
}
