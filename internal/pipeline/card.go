package pipeline

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
)

// ReadCard returns nil for a model that training did not describe.
func ReadCard(b *bundle.Bundle) (*accrualv1.ModelCard, error) {
	if b.Recipe.Card == "" {
		return nil, nil
	}
	card := &accrualv1.ModelCard{}
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(b.Files[b.Recipe.Card], card); err != nil {
		return nil, fmt.Errorf("%s: %w", b.Recipe.Card, err)
	}
	return card, nil
}

// FormatCard writes what [ReadCard] reads.
func FormatCard(card *accrualv1.ModelCard) ([]byte, error) {
	return Format(card, jsontext.Multiline(true))
}

// Format writes JSON that is the same for the same message. protojson alone varies its spacing from build to build.
func Format(m proto.Message, options ...jsontext.Options) ([]byte, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(m)
	if err != nil {
		return nil, err
	}
	return jsontext.AppendFormat(nil, text, options...)
}

// Ancestors lists the digests of the models that a card's came from, its parents first.
func Ancestors(card *accrualv1.ModelCard) []string {
	return slices.Concat(card.GetLineage().GetParents(), card.GetLineage().GetEarlier())
}
