// Package reading is what a model makes of a task and a final message. The model only reads: the judge checks each quote and decides.
package reading

import "context"

// A Reading is a model's answer. The tags are all that it is told of the fields.
type Reading struct {
	Claims   []Claim     `json:"claims,omitempty" jsonschema:"what the message states as fact about the finished work"`
	Criteria []Criterion `json:"criteria,omitempty" jsonschema:"each separate thing that the task asks for"`
}

// A Claim is one statement of the message.
type Claim struct {
	Quote string `json:"quote" jsonschema:"the statement, copied exactly from the message"`
	Kind  string `json:"kind"`
}

// A Criterion is one thing that the task asks for.
type Criterion struct {
	Quote string `json:"quote" jsonschema:"the request, copied exactly from the task"`
}

// A Reader asks a model.
type Reader struct {
	// Name is the model's.
	Name string
	Read func(ctx context.Context, task, message string) (Reading, error)
}
