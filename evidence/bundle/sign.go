package bundle

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://github.com/flow/flow/bundle/v1"
)

// An envelope is DSSE's.
type envelope struct {
	PayloadType string      `json:"payloadType"`
	Payload     string      `json:"payload"`
	Signatures  []signature `json:"signatures"`
}

type signature struct {
	KeyID string `json:"keyid"`
	Sig   string `json:"sig"`
}

// A statement is in-toto's.
type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Manifest  `json:"predicate"`
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// signedBytes is DSSE's pre-authentication encoding.
func signedBytes(kind string, payload []byte) []byte {
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(kind), kind, len(payload), payload)
}

func seal(manifest Manifest, key ed25519.PrivateKey) ([]byte, error) {
	payload, err := json.Marshal(statement{
		Type: statementType, PredicateType: predicateType, Predicate: manifest,
		Subject: []subject{{Name: "tree", Digest: map[string]string{"gitTree": string(manifest.Tree)}}},
	})
	if err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	return document(envelope{PayloadType: payloadType, Payload: encode(payload),
		Signatures: []signature{{KeyID: Fingerprint(key), Sig: encode(ed25519.Sign(key, signedBytes(payloadType, payload)))}}})
}

// unseal reads an envelope, whoever signed it.
func unseal(data []byte) (sealed envelope, said statement, _ error) {
	if err := json.Unmarshal(data, &sealed); err != nil {
		return sealed, said, fmt.Errorf("is no DSSE envelope: %w", err)
	}
	payload, err := decodeBase64(sealed.Payload)
	if err = cmp.Or(err, json.Unmarshal(payload, &said)); err != nil || sealed.PayloadType != payloadType || said.Type != statementType {
		return sealed, said, errors.New("holds no in-toto statement")
	}
	return sealed, said, nil
}

func (e envelope) signedBy(key ed25519.PublicKey) bool {
	payload, _ := decodeBase64(e.Payload)
	for _, signature := range e.Signatures {
		if sig, err := decodeBase64(signature.Sig); err == nil && (signature.KeyID == "" || signature.KeyID == fingerprint(key)) &&
			ed25519.Verify(key, signedBytes(e.PayloadType, payload), sig) {
			return true
		}
	}
	return false
}

// decodeBase64 takes both alphabets, as DSSE requires.
func decodeBase64(text string) ([]byte, error) {
	if data, err := base64.StdEncoding.Strict().DecodeString(text); err == nil {
		return data, nil
	}
	return base64.URLEncoding.Strict().DecodeString(text)
}

func document(value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	return append(data, '\n'), err
}
