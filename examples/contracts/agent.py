"""A refund agent on Chat Completions, with nothing to install."""

import json
import os
import urllib.request
from typing import Any

ORDERS = {42: {"status": "delivered", "total": 19.99}}
PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "integer"}}, "required": ["order_id"]}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": PARAMETERS}} for name in ("look_up_order", "issue_refund")]


def post(url: str, body: object, **headers: str) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def run_tool(name: str, arguments: dict[str, int]) -> object:
    if recorded := os.environ.get("FLOW_REPLAY_TOOLS"):
        return post(f"{recorded}/{name}", arguments)
    if name == "issue_refund":
        print("refunding for real")
        return {"refunded": True}
    return ORDERS.get(arguments["order_id"])


def main() -> None:
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    key = "Bearer " + os.environ["OPENAI_API_KEY"]
    messages: list[object] = [{"role": "user", "content": "Please refund order 42."}]
    while True:
        reply = post(url, {"model": os.environ.get("MODEL", "gpt-5"), "messages": messages, "tools": TOOLS}, Authorization=key)["choices"][0]["message"]
        messages.append(reply)
        if not reply.get("tool_calls"):
            print(reply["content"])
            return
        for call in reply["tool_calls"]:
            result = run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


if __name__ == "__main__":
    main()
