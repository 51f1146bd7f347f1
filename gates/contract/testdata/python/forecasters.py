"""One small agent in each SDK. Every argument names one, and they run in turn."""

import asyncio
import json
import sys

SYSTEM, PROMPT = "Be brief.", "Weather in Oslo and Bergen?"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
# The Agents SDK keeps its connections from one run to the next.
LOOP = asyncio.new_event_loop()


def weather(city: str) -> str:
    """Look up the weather."""
    return json.dumps({"city": city, "celsius": len(city)})


def chat(stream):
    import openai

    api = openai.OpenAI().chat.completions
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": PROMPT}]
    asked = dict(model="m", messages=messages, tools=[{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}])
    while True:
        if stream:
            with api.stream(**asked, stream_options={"include_usage": True}) as events:
                reply = events.get_final_completion().choices[0].message
        else:
            reply = api.create(**asked).choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": weather(**json.loads(call.function.arguments))})


def responses(stream):
    import openai

    api = openai.OpenAI().responses
    asked = dict(model="m", instructions=SYSTEM, input=PROMPT, tools=[{"type": "function", "name": "weather", "parameters": SCHEMA}])
    while True:
        if stream:
            with api.stream(**asked) as events:
                reply = events.get_final_response()
        else:
            reply = api.create(**asked)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        results = [{"type": "function_call_output", "call_id": c.call_id, "output": weather(**json.loads(c.arguments))} for c in calls]
        asked.update(previous_response_id=reply.id, input=results)


def messages(stream):
    import anthropic

    api = anthropic.Anthropic().messages
    history = [{"role": "user", "content": PROMPT}]
    asked = dict(model="m", max_tokens=100, system=SYSTEM, messages=history, tools=[{"name": "weather", "input_schema": SCHEMA}])
    while True:
        if stream:
            with api.stream(**asked) as events:
                reply = events.get_final_message()
        else:
            reply = api.create(**asked)
        results = [{"type": "tool_result", "tool_use_id": b.id, "content": weather(**b.input)} for b in reply.content if b.type == "tool_use"]
        if not results:
            return reply.content[0].text
        history += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


def agents_sdk(stream):
    import agents

    agents.set_tracing_disabled(True)
    agent = agents.Agent(name="forecaster", model="m", instructions=SYSTEM, tools=[agents.function_tool(weather)])

    async def run():
        if not stream:
            return (await agents.Runner.run(agent, PROMPT)).final_output
        result = agents.Runner.run_streamed(agent, PROMPT)
        async for _ in result.stream_events():
            pass
        return result.final_output

    return LOOP.run_until_complete(run())


def langgraph(stream):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    model = ChatOpenAI(model="m", streaming=stream, stream_usage=True).bind_tools([weather])
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([weather]))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile().invoke({"messages": [("system", SYSTEM), ("user", PROMPT)]})["messages"][-1].content


for name in sys.argv[1:]:
    for streamed in (False, True):
        print(globals()[name](streamed))
