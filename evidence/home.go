package evidence

// Home is the folder in which flow keeps its records: $FLOW_HOME, or one in the user's state folder.
func Home() (string, error) { return stateRoot() }
