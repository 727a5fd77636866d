package fhir

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"

	"github.com/accrual/accrual/internal/spill"
)

// The seeds keep a file from being written so that its ids collide.
var seedA, seedB = maphash.MakeSeed(), maphash.MakeSeed()

// versions settles which of the resources with one id counts. It takes a byte of
// memory for each resource.
type versions struct {
	claims *spill.Bins
	bins   int
	// fates follows the serial numbers, and ends with the resource being read.
	fates []fate
	// sum is a checksum of what has been read of that resource.
	sum uint32
}

type fate uint8

const (
	kept fate = iota
	repeated
	outdated
	// replaced is an outdated resource that others share, and unlike the latest.
	replaced
	contradicted
	deleted
)

var fateTexts = [...]string{
	repeated:     "skipped %s as a repeat of another with the same id",
	outdated:     "skipped %s of which there is a later version",
	replaced:     "skipped %s of which there is a later version",
	contradicted: "skipped %s unlike another with the same id, with no meta.lastUpdated or versionId to tell which is later",
	deleted:      "left out %s that a Bundle deletes",
}

// claim is one resource's claim to an id.
type claim struct {
	// id and idRest are 96 bits of hash: a billion ids collide once in 10^11 runs.
	id     uint64
	idRest uint32
	serial uint32
	// updated and version are 0 where they are not given.
	updated uint64
	version uint32
	// sum differs between resources that differ.
	sum uint32
	// owner stands for the patient: the hash of an id, or a link. For a Patient it
	// is the hash of the server in its fullUrl, or 0.
	owner uint64
	// urn is the hash of a fullUrl that is a URN, or 0.
	urn uint32
	stance
}

type stance uint8

const (
	linked stance = 1 << iota
	// exclusive resources are never chosen between at random. If they differ they
	// are all kept, and whatever uses them reports the clash.
	exclusive
	withdrawn
	deletes
)

const claimSize = 45

func (c *claim) append(b []byte) []byte {
	le := binary.LittleEndian
	b = le.AppendUint32(le.AppendUint32(le.AppendUint64(b, c.id), c.idRest), c.serial)
	b = le.AppendUint32(le.AppendUint32(le.AppendUint64(b, c.updated), c.version), c.sum)
	return append(le.AppendUint32(le.AppendUint64(b, c.owner), c.urn), byte(c.stance))
}

func readClaim(b []byte) claim {
	le := binary.LittleEndian
	return claim{le.Uint64(b), le.Uint32(b[8:]), le.Uint32(b[12:]), le.Uint64(b[16:]), le.Uint32(b[24:]), le.Uint32(b[28:]), le.Uint64(b[32:]), le.Uint32(b[40:]), stance(b[44])}
}

// identity returns the id of the resource being read, which its entry may supply.
func (r *reader) identity() []byte {
	if id := r.short(r.resource.id); len(id) > 0 {
		return id
	}
	if kind, id, _ := splitURL(r.fullURL()); bytes.Equal(kind, r.text(r.resource.resourceType)) {
		return id
	}
	return nil
}

func (r *reader) fullURL() []byte { return r.short(r.get(r.resource.entry, "fullUrl")) }

// mix adds a number to a checksum that is the same in every run.
func mix(sum uint32, n uint64) uint32 {
	high, low := bits.Mul64((uint64(sum)+1)*0x9e3779b97f4a7c15^n, 0xbf58476d1ce4e5b9)
	return uint32(high ^ low>>32)
}

// claimRecord claims the id of a resource that belongs to a patient, once all of
// it has been read.
func (r *reader) claimRecord(e *extract) {
	var c claim
	c.sum, c.owner = mix(r.sum, uint64(e.start)<<8|uint64(e.verdict)), maphash.Bytes(seedA, e.owner.id)
	if e.owner.link != 0 {
		c.owner, c.stance = uint64(e.owner.link), linked
	}
	if e.verdict >= notDone {
		c.stance |= withdrawn
	}
	r.claimResource(&c)
}

func (r *reader) claimResource(c *claim) {
	for n := range r.children(r.resource.meta) {
		switch string(r.key(n)) {
		case "lastUpdated":
			if r.kind(n) != 'n' {
				c.updated = r.instant(n)
			}
		case "versionId":
			c.version = versionOf(r.text(n))
		}
	}
	full := r.fullURL()
	if isURN(full) {
		c.urn = uint32(maphash.Bytes(seedA, full)) | 1
	}
	r.claim(r.text(r.resource.resourceType), either(r.identity(), full), c)
}

// versionOf returns 0 for a version that is no number, and so has no order.
func versionOf(text []byte) uint32 {
	if len(text) == 0 || len(text) > 9 || digitsEnd(text, 0) < len(text) {
		return 0
	}
	n, _ := strconv.Atoi(string(text))
	return uint32(n) + 1
}

// claim records a claim. A resource with no id has no rival.
func (r *reader) claim(kind, id []byte, c *claim) {
	c.serial = uint32(len(r.fates) - 1)
	if len(id) == 0 {
		return
	}
	r.spare = append(append(append(r.spare[:0], kind...), '/'), id...)
	rest := maphash.Bytes(seedB, r.spare)
	c.id, c.idRest = maphash.Bytes(seedA, r.spare), uint32(rest)
	r.record = c.append(r.record[:0])
	r.fail(r.claims.Append(int(rest>>32*uint64(r.bins)>>32), r.record))
}

// takeDeletion reads an entry with no resource, by which a history, a
// transaction or an export's list of deleted resources may withdraw one.
func (r *reader) takeDeletion(entry node) {
	request, response := r.get(entry, "request"), r.get(entry, "response")
	if string(r.field(request, "method")) != "DELETE" {
		return
	}
	kind, id, _ := splitURL(r.field(request, "url"))
	if len(id) == 0 {
		r.count("deletion", "did not apply %s with no resource id", r.began)
		return
	}
	r.resource = resource{self: entry}
	r.claim(kind, id, &claim{
		updated: r.instant(r.get(response, "lastModified")),
		version: versionOf(bytes.Trim(r.field(response, "etag"), `W/"`)),
		stance:  deletes,
	})
}

// settleVersions gives every resource its fate.
func (r *reader) settleVersions() error {
	var (
		all    []byte
		slots  []int32
		rivals []claim
	)
	for bin := range r.bins {
		all, rivals = all[:0], rivals[:0]
		if err := r.claims.Drain(bin, func(block []byte) error {
			all = append(all, block...)
			return r.in.Flush()
		}); err != nil {
			return err
		}
		// A slot holds the number of the first claim to an id, from 1. It is negative
		// once that claim is among the rivals.
		n := len(all) / claimSize
		size := 2 << bits.Len(uint(n))
		slots = slices.Grow(slots[:0], size)[:size]
		clear(slots)
		for i := range n {
			this := all[i*claimSize:]
			at := int(binary.LittleEndian.Uint32(this)) & (size - 1)
			for ; slots[at] != 0; at = (at + 1) & (size - 1) {
				if first := all[int(max(slots[at], -slots[at])-1)*claimSize:]; string(first[:12]) == string(this[:12]) {
					if rivals = append(rivals, readClaim(this)); slots[at] > 0 {
						rivals, slots[at] = append(rivals, readClaim(first)), -slots[at]
					}
					break
				}
			}
			if slots[at] == 0 {
				slots[at] = int32(i + 1)
			}
		}
		slices.SortFunc(rivals, func(a, b claim) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.idRest, b.idRest)) })
		for from, i := 0, 1; i <= len(rivals); i++ {
			if i == len(rivals) || rivals[i].id != rivals[from].id || rivals[i].idRest != rivals[from].idRest {
				r.choose(rivals[from:i])
				from = i
			}
		}
	}
	return nil
}

func (c *claim) stamped() bool { return c.updated != 0 || c.version != 0 }

// choose settles the claims to one id. Only the latest version stands. Of several
// that could be the latest, each patient keeps one, since Bundles from different
// sources may number their resources alike.
func (r *reader) choose(rivals []claim) {
	for i := range rivals {
		if c := &rivals[i]; c.stance&linked != 0 {
			c.owner = maphash.Bytes(seedA, r.patientOf(link(c.owner)))
		}
	}
	timed := !slices.ContainsFunc(rivals, func(c claim) bool { return c.stamped() && c.updated == 0 })
	age := func(a, b claim) int {
		if timed {
			return cmp.Or(cmp.Compare(a.updated, b.updated), cmp.Compare(a.version, b.version))
		}
		return cmp.Compare(a.version, b.version)
	}
	latest := slices.MaxFunc(rivals, age)
	gone := slices.ContainsFunc(rivals, func(c claim) bool { return c.stance&deletes != 0 && (!c.stamped() || age(c, latest) == 0) })
	standing := rivals[:0]
	for _, c := range rivals {
		// One server gives no two versions one number.
		twin := c.version != 0 && c.version == latest.version
		// Nor is one server's patient a version of another's.
		twin = twin || c.stance&exclusive != 0 && c.owner != 0 && latest.owner != 0 && c.owner != latest.owner
		// Two URNs are two resources, unless one patient has both.
		twin = twin || c.urn != 0 && latest.urn != 0 && c.urn != latest.urn && (c.owner != latest.owner || c.stance&exclusive != 0)
		switch {
		case gone:
			r.fates[c.serial] = deleted
		case c.stamped() && age(c, latest) < 0 && !twin:
			if r.fates[c.serial] = outdated; c.stance&exclusive != 0 && c.sum != latest.sum {
				r.fates[c.serial] = replaced
			}
		default:
			standing = append(standing, c)
		}
	}
	slices.SortFunc(standing, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(b.stance&withdrawn, a.stance&withdrawn), age(b, a), cmp.Compare(a.sum, b.sum), cmp.Compare(a.serial, b.serial))
	})
	for i := 1; i < len(standing); i++ {
		switch c, before := standing[i], standing[i-1]; {
		case c.owner != before.owner:
		case c.sum == before.sum:
			r.fates[c.serial] = repeated
		case c.stance&exclusive != 0:
		case c.stamped() && age(c, before) < 0:
			r.fates[c.serial] = outdated
		default:
			r.fates[c.serial] = contradicted
		}
	}
}
