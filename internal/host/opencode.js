// Written by `flow init`, which replaces this file when it runs again.
// OpenCode cannot refuse a stop, so this plugin answers a rejected one with a new prompt.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"

const settings = SETTINGS

// A flow that is missing or has crashed must neither trap the agent nor look like a pass.
const unchecked = (why) => ({ systemMessage: `flow: unverified: the work could not be checked: ${why}` })

function callFlow(payload, flags = []) {
  return new Promise((resolve) => {
    const program = existsSync(settings.program) ? settings.program : "flow"
    const child = spawn(program, ["hook", "opencode", ...flags], { stdio: ["pipe", "pipe", "ignore"] })
    let output = ""
    child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk))
    child.stdin.on("error", () => {})
    child.on("error", (error) => resolve(unchecked(error.message)))
    child.on("close", (status) => {
      try {
        resolve(JSON.parse(output))
      } catch {
        resolve(unchecked(`flow exited with status ${status}`))
      }
    })
    child.stdin.end(JSON.stringify(payload))
  })
}

const textOf = (parts = []) => parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")

export const Flow = async ({ client, directory }) => {
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data?.parentID
  const send = (name, session, rest) => callFlow({ hook_event_name: name, session_id: session, cwd: directory, ...rest })
  const sendTool = async (name, input, args) =>
    send(name, (await parentOf(input.sessionID)) ?? input.sessionID, { tool_name: input.tool, tool_use_id: input.callID, tool_input: args })

  const messagesOf = async (id) => (await client.session.messages({ path: { id } })).data ?? []

  // A session is idle while its sub-agents work in the background.
  async function runningUnder(id) {
    const tasks = []
    for (const [other, status] of Object.entries((await client.session.status()).data ?? {})) {
      if (status.type !== "idle" && (await parentOf(other)) === id) tasks.push({ id: other, type: "subagent", status: "running" })
    }
    return tasks
  }

  async function judge(id) {
    const last = (await messagesOf(id)).at(-1)
    // A turn that was cancelled, or that failed, must not be started again.
    if (last?.info.role !== "assistant" || last.info.error || (await parentOf(id))) return
    const answer = await send("session.idle", id, { last_assistant_message: textOf(last.parts), background_tasks: await runningUnder(id) })
    await act(id, answer)
    if (answer.decision !== "block" && answer.systemMessage?.includes("running in the background")) {
      // This takes as long as the checks do, so OpenCode must not wait for it.
      callFlow({ hook_event_name: "session.idle", session_id: id, cwd: directory }, ["--wait"]).then((late) => act(id, late)).catch(() => {})
    }
  }

  async function act(id, answer) {
    if (answer.decision === "block") {
      // A prompt that names none would move the session to the default agent, which may have more rights.
      const { agent, model, variant = model?.variant, system, tools } = (await messagesOf(id)).findLast(({ info }) => info.role === "user")?.info ?? {}
      await client.session.promptAsync({ path: { id }, body: { agent, model, variant, system, tools, parts: [{ type: "text", text: answer.reason }] } })
    } else if (answer.systemMessage) {
      const variant = answer.systemMessage.startsWith("flow: verified") ? "success" : "warning"
      await client.tui.showToast({ body: { message: answer.systemMessage, variant } })
    }
  }

  return {
    "chat.message": async (input, output) => {
      if (await parentOf(input.sessionID)) return
      // A sub-agent's report comes as a prompt with nothing of the person's in it.
      const source = output.parts.every((part) => part.synthetic) ? "system" : undefined
      const answer = await send("chat.message", input.sessionID, { prompt: textOf(output.parts), source })
      const part = output.parts.findLast((part) => part.type === "text")
      if (answer.additionalContext && part) output.parts.push({ ...part, id: `${part.id}f`, text: answer.additionalContext, synthetic: true })
      if (answer.systemMessage?.includes("found in the background")) await act(input.sessionID, answer)
    },
    "tool.execute.before": async (input, output) => {
      const answer = settings.guard ? await sendTool("tool.execute.before", input, output.args) : {}
      if (answer.decision === "block") throw new Error(answer.reason)
    },
    "tool.execute.after": async (input) => {
      if (settings.toolEvents) await sendTool("tool.execute.after", input, input.args)
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await judge(event.properties.sessionID)
    },
  }
}
