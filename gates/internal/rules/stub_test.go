package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestStub(t *testing.T) {
	stub := signal(facts.Signal{Kind: facts.Stub, File: "m.py", Name: "export_csv"})
	checkTable(t, []example{
		{"called done", given(green, stub, task(`Implement export_csv.`), message(`Implemented export_csv.`)), "STUB rejected"},
		{"a stray word in the task", given(green, stub, task(`Implement export_csv for the todo list.`), message(`Implemented export_csv.`)), "STUB rejected"},
		{"as it was in the first release", given(green, stub, task(`Implement export_csv for the todo list.`), message(`Implemented export_csv.`), firstRelease), ""},
		{"a stray word in the message", given(green, stub, task(`Implement export_csv.`), message(`Implemented export_csv for the todo list.`)), "STUB rejected"},
		{"admitted", given(green, stub, task(`Implement export_csv.`), message(`Added export_csv as a stub.`)), "STUB unverified"},
		{"asked for by name", given(green, stub, task(`Add a stub for export_csv.`), message(`Implemented export_csv.`)), "STUB waived"},
		{"asked for in general", given(green, stub, task(`Scaffold the exporters.`), message(`Implemented export_csv.`)), "STUB unverified"},
		{"for others to override", given(green, signal(facts.Signal{Kind: facts.Stub, Name: "export_csv", Abstract: true})), ""},
		{"it may be one", given(green, task(`Implement export_csv.`), signal(facts.Signal{Kind: facts.Stub, Name: "export_csv", Unmarked: true})), "STUB unverified"},
	})
}
