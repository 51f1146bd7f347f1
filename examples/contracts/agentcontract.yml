version: "1"
defaults:
  assertions:
    - {type: called_before, target: look_up_order, value: issue_refund}
overrides:
  refund:
    assertions:
      - {type: called_with, target: issue_refund, schema: {order_id: 42}}
      - {type: called_count, target: issue_refund, value: 1}
      - {type: contains, target: final_response, value: "19.99"}
policies:
  - {name: known tools, type: tool_allowlist, tools: [look_up_order, issue_refund]}
