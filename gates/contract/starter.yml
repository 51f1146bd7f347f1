# What must hold of an agent's recorded runs. Check them with `flow contract check`.
version: "1"

scenarios:
  include: ["tests/scenarios/**/*.agentrun.json"]

defaults:
  assertions:
    - type: regex
      target: final_response
      value: '\S'
    # For a coding agent:
    # - type: tests_after_last_edit
    # - type: not_called_with
    #   target: kind:shell
    #   value: '^git push .*--force'

# Further assertions for one scenario, under its name.
overrides:
  # refund:
  #   assertions:
  #     - type: called_with
  #       target: tool:issue_refund
  #       schema: {order_id: 42}

policies:
  # - name: known tools
  #   type: tool_allowlist
  #   tools: [look_up_order, issue_refund]

budgets:
  enforce: false # true makes an overrun a failure, not a warning
  per_scenario:
    max_turns: 50
