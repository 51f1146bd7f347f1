package registry

import "strings"

// Tools are a registry's entries, by tool.
type Tools map[string]*Entry

// Listed gives the ID under which a tool is listed, from an agent host's name for it, or "".
// The tool of an MCP server may be listed by that name, as server.tool, or without its server.
func (t Tools) Listed(host, name string) string {
	if t[name] != nil {
		return name
	} else if tool, found := strings.CutPrefix(name, "MCP:"); found && t[tool] != nil {
		return tool
	}
	joined, separator := serverAndTool(host, name)
	parts, bare := strings.Split(joined, separator), ""
	for i := 1; separator != "" && i < len(parts); i++ {
		server, tool := strings.Join(parts[:i], separator), strings.Join(parts[i:], separator)
		if t[server+"."+tool] != nil {
			return server + "." + tool
		}
		// A server's name may hold the separator, but undo_pay must not be taken for pay.
		if whole := i == 1 || separator == "-" && strings.Contains(tool, "_"); whole && bare == "" && t[tool] != nil {
			bare = tool
		}
	}
	return bare
}

// serverAndTool knows how each host joins a server's name to a tool's.
func serverAndTool(host, name string) (joined, separator string) {
	if joined, found := strings.CutPrefix(name, "mcp__"); found {
		return joined, "__"
	} else if joined, found := strings.CutPrefix(name, "mcp_"); found {
		return joined, "_"
	} else if strings.Contains(name, "__") {
		return name, "__"
	}
	return name, map[string]string{"copilot": "-", "opencode": "_"}[host]
}
