package registry

import "testing"

func TestToolsAreFoundByEachHostsName(t *testing.T) {
	tools := Tools{"pay": {}, "crm.add": {}, "my-db.put": {}, "save_row": {}, "shop_refund": {}}
	for _, c := range [][3]string{
		{"", "pay", "pay"}, {"", "undo_pay", ""}, {"", "Read", ""},
		{"claude", "mcp__shop__pay", "pay"}, {"claude", "mcp__crm__add", "crm.add"}, {"claude", "mcp__other__add", ""}, {"claude", "mcp__shop__undo_pay", ""},
		{"gemini", "mcp_shop_pay", "pay"}, {"gemini", "mcp_crm_add", "crm.add"}, {"gemini", "mcp_db_save_row", "save_row"}, {"gemini", "mcp_shop_undo_pay", ""},
		{"copilot", "shop-pay", "pay"}, {"copilot", "my-db-put", "my-db.put"}, {"copilot", "my-db-save_row", "save_row"}, {"copilot", "shop-undo-pay", ""},
		{"opencode", "shop_pay", "pay"}, {"opencode", "shop_refund", "shop_refund"}, {"opencode", "shop_undo_pay", ""},
		{"cursor", "MCP:pay", "pay"},
	} {
		if got := tools.Listed(c[0], c[1]); got != c[2] {
			t.Errorf("%s's %s is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
