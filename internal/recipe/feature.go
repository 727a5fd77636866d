package recipe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
)

// The fields with a meaning of their own. Any other is an attribute or covariate.
const (
	Age      = "age"
	Sex      = "sex"
	Language = "language"
	Months   = "months"
	Study    = "study"
	OpenYear = "open_year"
)

// What a history feature can take from an earlier study, besides its Months.
const (
	Enrolled = "enrolled"
	Rate     = "rate"
	Rank     = "rank"
	Studies  = "studies"
)

// Limits on features.
const (
	MaxColumns = 10_000
	// MaxSystems bounds the code systems of one recipe.
	MaxSystems = 24
	// maxEntries bounds the codes, terms and group members of one recipe.
	maxEntries  = 1_000_000
	maxYearsAgo = 100
)

func (d *decoder) features(n *node, subject Subject) []Feature {
	var features []Feature
	lines, systems := map[string]int{}, map[codes.System]bool{}
	for _, item := range d.List(n, "features") {
		d.Keys(item, "a feature", append([]string{"name"}, featureKeys...)...)
		f := d.feature(item, d.Name(d.Required(item, "a feature", "name"), "a feature's name", checkText), subject, features)
		for _, c := range f.Columns() {
			// Tables match columns without regard to case.
			name := strings.ToLower(c.Name)
			if name == "id" || name == "patient_id" && subject == Visit {
				d.Fail(item, "a column cannot be called %s, which names the subject: rename the feature", name)
			} else if line, ok := lines[name]; ok {
				d.Fail(item, "the column %q is already defined on line %d: rename one", c.Name, line)
			}
			lines[name] = item.Line
		}
		for _, p := range f.Codes {
			systems[p.System] = true
		}
		if len(lines) > MaxColumns {
			d.Fail(item, "the features give more than %d columns", MaxColumns)
		}
		if len(systems) > MaxSystems {
			d.Fail(item, "the features use more than %d code systems", MaxSystems)
		}
		if d.Err != nil {
			return nil
		}
		features = append(features, f)
	}
	return features
}

var (
	timeKeys    = []string{"windows", "look_ahead", "value"}
	eventKeys   = []string{"codes", "code_list", "names", "system", "except", "level", "units"}
	termKeys    = []string{"terms", "term_list", "concepts", "except_terms", "mentions"}
	featureKeys = slices.Concat([]string{"field", "equals"}, eventKeys, termKeys, []string{"bags", "count", "group", "history", "years_ago"}, timeKeys)
)

// feature reads what a feature or a condition measures. A group may name the
// earlier features.
func (d *decoder) feature(n *node, name string, subject Subject, earlier []Feature) Feature {
	f := Feature{Name: name}
	// has finds the key that settles the sort of feature, and refuses other sorts' keys.
	has := func(own []string, settling ...string) bool {
		i := slices.IndexFunc(settling, func(key string) bool { return n.Get(key) != nil })
		if i >= 0 {
			d.without(n, settling[i], slices.DeleteFunc(slices.Clone(featureKeys), func(key string) bool {
				return slices.Contains(own, key) || slices.Contains(settling, key) || settling[i] != "field" && slices.Contains(timeKeys, key)
			})...)
		}
		return i >= 0
	}
	counts := []Value{ValueCount, ValueLogCount, Present}
	switch {
	case has([]string{"equals"}, "field"):
		d.field(n, &f, subject)
		return f
	case has([]string{"years_ago"}, "history"):
		d.history(n, &f, subject)
		return f
	case has(eventKeys, "codes", "code_list", "names"):
		d.events(n, &f)
		d.timing(n, &f, append(counts, DistinctCodes, Last, Lowest, Highest))
		if !f.Value.IsResult() {
			d.without(n, "value "+string(f.Value), "units")
		}
	case has(termKeys, "terms", "term_list"):
		d.terms(n, &f)
		d.timing(n, &f, counts)
	case has(nil, "bags"):
		f.Bags = d.phrases(n.Get("bags"), "bags")
		d.timing(n, &f, []Value{Present, ValueCount, ValueLogCount})
	case has(nil, "count"):
		f.AllNotes = d.Choice(n.Get("count"), "count", "notes") != ""
		d.timing(n, &f, counts)
	case has(nil, "group"):
		d.timing(n, &f, append([]Value{DistinctFeatures, DistinctCodes}, counts...))
		d.group(n.Get("group"), &f, earlier)
	case subject == Site:
		d.Fail(n, "feature %q needs a field or history", f.Name)
	default:
		d.Fail(n, "feature %q needs a field or codes, or one of code_list, names, terms, term_list, bags, count and group", f.Name)
	}
	if subject == Site {
		d.Fail(n, "feature %q counts codes or notes, which a site does not have: use field or history", f.Name)
	}
	return f
}

func (d *decoder) history(n *node, f *Feature, subject Subject) {
	if subject != Site {
		d.Fail(n.Get("history"), "only a site has a history: write subject: site, or remove feature %q", f.Name)
	}
	f.History = d.Choice(n.Get("history"), "history", Enrolled, Rate, Rank, Months, Studies)
	d.without(n, "history", "look_ahead")
	values := []Value{Sum, Median, EWMA}
	if f.YearsAgo = d.whole(n.Get("years_ago"), "years_ago", 1, maxYearsAgo); f.YearsAgo > 0 {
		if d.without(n, "years_ago", "windows"); f.History != Enrolled && f.History != Months {
			d.Fail(n.Get("years_ago"), "years_ago goes only with history enrolled or months, which can be split between years")
		}
	}
	if f.YearsAgo > 0 {
		values = values[:1]
	} else if f.History == Studies {
		values = []Value{Sum, Present}
	}
	d.timing(n, f, values)
}

// timing reads the windows and the value, whose default is the first allowed.
func (d *decoder) timing(n *node, f *Feature, allowed []Value) {
	for _, item := range d.List(n.Get("windows"), "windows") {
		f.Windows = append(f.Windows, d.window(item, "a window"))
	}
	if ahead := n.Get("look_ahead"); ahead != nil {
		if f.LookAhead = d.window(ahead, "look_ahead"); f.LookAhead.All() {
			d.Fail(ahead, "look_ahead needs a length, such as 1d")
		}
	}
	words := make([]string, len(allowed))
	for i, v := range allowed {
		words[i] = string(v)
	}
	f.Value = Value(cmp.Or(d.Choice(n.Get("value"), "value", words...), words[0]))
}

func (d *decoder) group(n *node, f *Feature, earlier []Feature) {
	var patterns, names []string
	for _, item := range d.List(n, "group") {
		patterns = append(patterns, d.Name(item, "a feature's name", checkText))
	}
	for _, other := range earlier {
		names = append(names, other.Name)
	}
	if d.Err != nil {
		return
	}
	members, err := Match(patterns, names)
	if err != nil {
		d.Fail(n, "group takes the names of earlier features: %v", err)
	}
	d.count(n, len(members)*max(1, len(f.Windows)))
	chosen := map[string]bool{}
	for _, name := range members {
		chosen[name] = true
	}
	for i, member := range earlier {
		switch {
		case !chosen[member.Name]:
		case member.Field != "" || member.Group != nil:
			d.Fail(n, "%q is a field or a group, and cannot be in a group", member.Name)
		case f.Value != DistinctFeatures && !member.ReadsEvents():
			d.Fail(n, "%q reads notes, so its group can only have value %s", member.Name, DistinctFeatures)
		default:
			f.Group = append(f.Group, i)
		}
	}
}

func (d *decoder) field(n *node, f *Feature, subject Subject) {
	field := n.Get("field")
	f.Field = d.Name(field, "field", checkText)
	numbers, texts, barred := []string{Age}, []string{Sex, Language}, []string{"id", "birth_date", "death_date"}
	if subject == Site {
		numbers, texts, barred = []string{Months, OpenYear}, []string{Study}, []string{"id", "opened"}
	}
	equals := d.List(n.Get("equals"), "equals")
	switch name := strings.ToLower(f.Field); {
	case slices.Contains(barred, name):
		d.Fail(field, "%s cannot be a feature", name)
	case slices.Contains(numbers, name) && equals != nil:
		d.Fail(field, "%s is a number: remove equals", name)
	case slices.Contains(texts, name) && equals == nil:
		d.Fail(field, "%s is text: add equals, with the value that counts as 1", name)
	case slices.Contains(numbers, name), slices.Contains(texts, name):
		f.Field = name
	}
	for _, item := range equals {
		text := d.Name(item, "equals", checkText)
		if subject != Site && f.Field == Sex {
			var err error
			if text, err = codes.Sex(text); err != nil {
				d.Fail(item, "%q %v", item.Text, err)
			}
		}
		f.Equals = append(f.Equals, text)
	}
}
