package fhir

import (
	"slices"
	"testing"
)

func about(subject string) string { return res("Condition", ra, onset, `"subject":`+subject) }
func at(url string) string        { return about(`{"reference":"` + url + `"}`) }

func TestReferencesToPatients(t *testing.T) {
	patient := res("Patient", `"id":"ann"`, `"identifier":[{"system":"http://example.org/mrn","value":"1+2"}]`)
	for _, condition := range []string{
		at("Patient/ann"), at("Patient/ann/_history/2"), at("/Patient/ann"), at("https://example.org/r4/Patient/ann"),
		at("urn:uuid:1234"), at("urn:uuid:ann"), at("Patient?_id=ann"),
		at("Patient?identifier=http://example.org/mrn|1+2"), at("Patient?identifier=http%3A%2F%2Fexample.org%2Fmrn%7C1%2B2"), at("Patient?identifier=1+2"),
		about(`{"type":"Patient","identifier":{"system":"http://example.org/mrn","value":"1+2"}}`),
		about(`{"reference":"#ann"},"contained":[` + patient + `]`),
	} {
		r := readLines(t, condition, bundle(entry("urn:uuid:1234", patient)))
		same(t, r.events, raOfAnn)
		r.warns(t)
	}

	twin := res("Patient", `"id":"bob"`, `"identifier":[{"system":"other","value":"1+2"}]`)
	for _, c := range [][2]string{
		{at("Patient/cy"), "skipped 1 event of patients who are not"},
		{at("https://elsewhere.example/Patient/ann"), "skipped 1 resource whose reference fits no patient"},
		{at("urn:uuid:9"), "skipped 1 resource whose reference fits no patient"},
		{at("Patient?identifier=1+2"), "skipped 1 resource whose reference fits more than one"},
		{at("Group/ann"), "left out 1 resource whose subject is not a patient"},
		{about(`{"reference":"#ann"},"contained":[` + ann + `]`), "left out 1 resource whose subject is not a patient"},
		{about(`{"display":"Ann"}`), "skipped 1 event with no patient"},
	} {
		r := readLines(t, c[0], twin, bundle(entry("http://example.org/r4/Patient/ann", patient)))
		same(t, r.events)
		r.warns(t, "in:1: "+c[1])
	}
}

func TestPatientsWithNoIDAreNeverMerged(t *testing.T) {
	nobody := res("Patient")
	r := readLines(t, nobody, nobody, bundle(entry("urn:uuid:a", nobody), entry("urn:uuid:b", nobody), entry("urn:uuid:c", nobody), entry("http://example.org/Patient/7", nobody)),
		at("urn:uuid:a"), res("CarePlan", `"subject":{"reference":"urn:uuid:b"}`))
	same(t, r.ids, "urn:uuid:a", "urn:uuid:b", "7")
	same(t, r.events, "urn:uuid:a icd10|M05.9 2020-01-02")
	r.warns(t, "in:1: skipped 3 patients with no id", "as the id of 2 patients with no id", "1 CarePlan")
}

func TestTwoPatientsWithOneID(t *testing.T) {
	born := func(year, meta string) string {
		return res("Patient", `"id":"ann"`, `"birthDate":"`+year+`"`, `"meta":{`+meta+`}`) + "\n"
	}
	for _, text := range []string{
		born("1950", "") + born("1960", ""),
		born("1950", `"versionId":"1","lastUpdated":"2020-01-01T00:00:00Z"`) + born("1960", `"versionId":"1","lastUpdated":"2021-01-01T00:00:00Z"`),
	} {
		_, err := tryText(everything(), text)
		fails(t, err, "in:2: an earlier patient has the same id")
	}
	same(t, readLines(t, born("1950", `"versionId":"10"`), born("1960", `"versionId":"9"`)).patients, "ann 1950")
	same(t, readLines(t, born("1950", ""), born("1950", `"source":"x"`)).patients, "ann 1950")
}

func TestVersionsOfAResource(t *testing.T) {
	version := func(meta string, members ...string) string {
		return res("Condition", append(members, `"id":"c"`, ra, `"meta":{`+meta+`}`)...)
	}
	const (
		wrong = `"verificationStatus":{"coding":[{"code":"entered-in-error"}]}`
		other = `"onsetDateTime":"1999"`
		// The first is the earlier instant, though it is the later as text.
		early, late = `"lastUpdated":"2021-01-02T01:00:00+05:00"`, `"lastUpdated":"2021-01-01T23:00:00.5Z"`
	)
	deletion := func(response string) string {
		return bundle(`{"request":{"method":"DELETE","url":"Condition/c"},"response":{` + response + `}}`)
	}
	for name, c := range map[string]struct {
		a, b             string
		events, warnings []string
	}{
		"repeat":               {version("", ofAnn, onset), version("", onset, `"subject":{"reference":"urn:uuid:ann"}`), []string{raOfAnn}, []string{"1 resource as a repeat"}},
		"time":                 {version(early, ofAnn, other), version(late, ofAnn, onset), []string{raOfAnn}, []string{"in:3: skipped 1 resource of which there is a later"}},
		"number":               {version(`"versionId":"9",`+late, ofAnn, other), version(`"versionId":"10"`, ofAnn, onset), []string{raOfAnn}, []string{"a later version"}},
		"moved":                {version(early, ofBob, onset), version(late, ofAnn, onset), []string{raOfAnn}, []string{"a later version"}},
		"correction":           {version(early, ofAnn, onset), version(late, ofAnn, wrong), nil, []string{"a later version", "entered in error"}},
		"unstamped correction": {version("", ofAnn, onset), version("", ofAnn, wrong), nil, []string{"unlike another", "entered in error"}},
		"half stamped":         {version(late, ofAnn, onset), version("", ofAnn, wrong), nil, []string{"unlike another", "entered in error"}},
		"restored":             {version(early, ofAnn, wrong), version(late, ofAnn, onset), []string{raOfAnn}, []string{"a later version"}},
		"local ids":            {version("", ofAnn, onset), version("", ofBob, onset), []string{raOfAnn, "bob icd10|M05.9 2020-01-02"}, nil},
		"two servers":          {version(`"versionId":"1",`+early, ofAnn, onset), version(`"versionId":"1",`+late, ofBob, onset), []string{raOfAnn, "bob icd10|M05.9 2020-01-02"}, nil},
		"other type":           {version("", ofAnn, onset), res("Procedure", `"id":"c"`, ofAnn, `"status":"not-done"`), []string{raOfAnn}, []string{"not done"}},
		"deleted":              {version(late, ofAnn, onset), deletion(""), nil, []string{"1 resource that a Bundle deletes"}},
		"made again":           {version(`"versionId":"3"`, ofAnn, onset), deletion(`"etag":"W/\"2\""`), []string{raOfAnn}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := readLines(t, ann, bob, c.a, c.b)
			same(t, r.events, c.events...)
			r.warns(t, c.warnings...)
		})
	}
	r := readLines(t, ann, version("", ofAnn, onset), version("", ofAnn, other))
	if r.warns(t, "skipped 1 resource unlike another"); len(r.events) != 1 {
		t.Errorf("got %q, want one event", r.events)
	}
	// With no id, nothing shows that two are one.
	same(t, readLines(t, ann, at("Patient/ann"), at("Patient/ann")).events, slices.Repeat([]string{raOfAnn}, 2)...)
}

func TestAPatientOfAnotherServerIsNoLaterVersion(t *testing.T) {
	on := func(server, born, updated string) string {
		return bundle(entry("https://"+server+"/Patient/ann", res("Patient", `"id":"ann"`, `"birthDate":"`+born+`"`, `"meta":{"lastUpdated":"`+updated+`"}`)))
	}
	_, err := tryText(everything(), on("a.example", "1950", "2020-01-01")+on("b.example", "1990", "2021-01-01"))
	fails(t, err, "an earlier patient has the same id")
	same(t, readLines(t, on("a.example", "1950", "2020-01-01"), on("a.example", "1990", "2021-01-01")).patients, "ann 1990")
}

func TestBundlesThatNumberTheirResourcesAlike(t *testing.T) {
	stamp := func(year string) string { return `"id":"1","meta":{"lastUpdated":"` + year + `-01-01T00:00:00Z"}` }
	drug := func(name, year string) string { return res("Medication", stamp(year), `"code":{"text":"`+name+`"}`) }
	order := func(of string) string {
		return res("MedicationRequest", of, `"authoredOn":"2020"`, `"medicationReference":{"reference":"Medication/1"}`)
	}
	r := readLines(t,
		bundle(entry("urn:uuid:a", ann), entry("urn:uuid:c1", res("Condition", stamp("2021"), ofAnn, ra, onset)), entry("", order(ofAnn)), entry("urn:uuid:m1", drug("methotrexate", "2021"))),
		bundle(entry("urn:uuid:b", bob), entry("urn:uuid:c2", res("Condition", stamp("2022"), ofBob, ra, onset)), entry("", order(ofBob)), entry("urn:uuid:m2", drug("aspirin", "2022"))))
	same(t, r.events, raOfAnn, "ann methotrexate 2020", "bob icd10|M05.9 2020-01-02", "bob aspirin 2020")
	r.warns(t)

	r = readLines(t, ann, bob, bundle(entry("", order(ofAnn)), entry("", drug("methotrexate", "2021"))), bundle(entry("", order(ofBob))), drug("aspirin", "2022"))
	same(t, r.events, "ann methotrexate 2020", "bob aspirin 2020")
	r.warns(t, "in:3: took a later version with other content for 1 resource")

	// One patient's resource is one, whatever URN each export gives it.
	r = readLines(t, ann, bundle(entry("urn:uuid:1", res("Condition", stamp("2021"), ofAnn, ra))), bundle(entry("urn:uuid:2", res("Condition", stamp("2022"), ofAnn, ra, onset))))
	same(t, r.events, raOfAnn)

	_, err := tryText(everything(), bundle(entry("urn:uuid:a", res("Patient", stamp("2021"), `"birthDate":"1950"`)))+bundle(entry("urn:uuid:b", res("Patient", stamp("2022"), `"birthDate":"1990"`))))
	fails(t, err, "an earlier patient has the same id")
}
