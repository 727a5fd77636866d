package probes

import (
	"math"
	"strconv"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/recipe"
)

func (m *maker) sites() {
	fields, subjects := fieldsOf(m.recipe.Features)
	for n := range max(subjects, 2*everyday) {
		opened := day.AddDays(-365 * (n % 4))
		s := &accrualv1.Site{
			Id: m.id(), Opened: opened.String(), Months: new(float64(1 + m.IntN(24))),
			Covariates: map[string]float64{}, Attributes: map[string]string{},
		}
		for _, f := range fields {
			switch value := text(f.features, n); {
			case f.name == recipe.Months || f.name == recipe.OpenYear:
			case f.name == recipe.Study:
				s.Study = value
			case f.number == "":
				s.Attributes[f.name] = value
			case n%6 == 5 && m.IntN(3) == 0:
				s.Covariates[f.name] = math.NaN()
			default:
				s.Covariates[f.name] = m.number(f.number)
			}
		}
		// The first site is new, and the second has a study in each of many years.
		// Some studies have not ended.
		studies := m.IntN(6)
		if n < 2 {
			studies = 12 * n
		}
		for i := range studies {
			ago := m.IntN(8 * 365)
			if n == 1 {
				ago = 365*i + 300
			}
			s.History = append(s.History, &accrualv1.Enrolment{
				Study: "earlier-" + strconv.Itoa(i+1), Opened: opened.AddDays(-ago).String(),
				Months: float64(2+m.IntN(36)) / 2, Enrolled: uint32(m.IntN(12)), Rank: new(float64(m.IntN(11)) / 10),
			})
		}
		m.add(&accrualv1.Probe{Site: s})
	}
}
