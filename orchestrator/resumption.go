package orchestrator

import "github.com/flow/flow/evidence"

// AgentCommand returns the shell command that [Resume] would run as the executor of the run with
// these events, or "". A person should see it before resuming a run that came from elsewhere.
func AgentCommand(events []evidence.Event) string {
	s, err := fold(events)
	if err != nil {
		return ""
	}
	return s.setup.AgentCommand
}
