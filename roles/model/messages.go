package model

type ephemeral struct {
	Type string `json:"type"`
}
