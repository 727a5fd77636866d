package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"
	_ "time/tzdata" // A day must not depend on the machine's zone files.

	"github.com/parquet-go/parquet-go/format"
)

// arrowZones returns the time zone of each timestamp column that has one.
// Parquet stores instants, so that midnight in Berlin would fall on the day
// before. Writers built on Arrow keep the zone in a FlatBuffers schema.
func arrowZones(metadata []format.KeyValue) map[string]string {
	// Positions of fields in Arrow's Message.fbs and Schema.fbs.
	const (
		messageHeader, schemaFields         = 2, 1
		fieldName, fieldTypeKind, fieldType = 0, 2, 3
		timestampKind, timestampZone        = 10, 1
	)
	zones := map[string]string{}
	for _, pair := range metadata {
		if pair.Key != "ARROW:schema" {
			continue
		}
		data, err := base64.StdEncoding.DecodeString(pair.Value)
		if err != nil || len(data) < 12 {
			continue
		}
		// The message follows its length, and since Arrow 0.15 a marker too.
		if binary.LittleEndian.Uint32(data) == 0xffffffff {
			data = data[4:]
		}
		b := flat(data[4:])
		schema := b.follow(b.field(b.follow(0), messageHeader))
		fields := b.follow(b.field(schema, schemaFields))
		for i := range b.word(fields) {
			field := b.follow(fields + 4 + 4*i)
			if kind := b.field(field, fieldTypeKind); kind != 0 && b[kind] == timestampKind {
				zones[b.text(b.field(field, fieldName))] = b.text(b.field(b.follow(b.field(field, fieldType)), timestampZone))
			}
		}
	}
	return zones
}

// flat is a FlatBuffers message. Its methods take and return positions.
type flat []byte

func (b flat) word(at int) int   { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
func (b flat) follow(at int) int { return at + b.word(at) }

// field returns where a table holds its nth field, or 0 if it is absent.
func (b flat) field(table, n int) int {
	layout := b[table-b.word(table):]
	if slot := 4 + 2*n; slot < int(binary.LittleEndian.Uint16(layout)) {
		if offset := int(binary.LittleEndian.Uint16(layout[slot:])); offset != 0 {
			return table + offset
		}
	}
	return 0
}

func (b flat) text(field int) string {
	const longest = 1 << 10
	if field == 0 {
		return ""
	}
	at := b.follow(field)
	return string(b[at+4:][:min(b.word(at), longest)])
}

// locationOf reads a zone's name or an offset such as +01:00. No name is UTC.
func locationOf(zone string) (*time.Location, error) {
	if t, err := time.Parse("Z07:00", zone); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(zone, offset), nil
	}
	location, err := time.LoadLocation(zone)
	if err != nil {
		return nil, fmt.Errorf("has the unknown time zone %.40q: export it without one", zone)
	}
	return location, nil
}
