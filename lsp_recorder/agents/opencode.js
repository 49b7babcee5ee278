// Written by `lsp-recorder init`. A handler that throws fails the agent's tool call, so only a refusal does.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"

const setup = SETUP

export const LspRecorder = async ({ directory, client }) => {
  const parents = new Map()
  const words = new Map()
  const briefs = new Map()
  const speakers = new Map() // a prompt of ours must not switch the session's agent or model
  const prolonged = new Set()
  const rootOf = (id) => (parents.get(id) ? rootOf(parents.get(id)) : id)
  const send = (id, event, fields) => {
    const child = rootOf(id) === id ? {} : { agent_id: id }
    const payload = { session_id: rootOf(id), hook_event_name: event, cwd: directory, model: speakers.get(id)?.model?.modelID, ...child, ...fields }
    const env = { ...process.env, OPENCODE_PID: String(process.pid) }
    const { stdout } = spawnSync(setup.launcher, ["hook", "opencode"], { input: JSON.stringify(payload), env, timeout: 60000 })
    return stdout?.length ? JSON.parse(stdout) : {}
  }
  const call = (tool, id, args) => ({ tool_name: tool, tool_use_id: id, tool_input: args })
  const onPart = (part) => {
    const { type, sessionID, state, tokens } = part
    if (type === "text" && part.time) words.set(sessionID, part.text)
    // tool.execute.after does not fire for a call that fails.
    if (type === "tool" && state.status === "error")
      send(sessionID, "PostToolUseFailure", { ...call(part.tool, part.callID, state.input), error: state.error })
    if (type === "step-finish")
      send(sessionID, "Usage", {
        tokens: { input: tokens.input, output: tokens.output + tokens.reasoning, cache_read: tokens.cache.read, cache_write: tokens.cache.write },
      })
  }
  const handlers = {
    config: (config) => {
      if (typeof config.lsp !== "object") config.lsp = {}
      for (const [id, server] of Object.entries(setup.servers)) config.lsp[id] = { ...config.lsp[id], ...server }
    },
    "experimental.chat.system.transform": ({ sessionID }, { system }) => system.push(...[setup.hint, briefs.get(sessionID)].filter(Boolean)),
    "shell.env": ({ sessionID }, { env }) => (env.OPENCODE_SESSION_ID = rootOf(sessionID)),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      speakers.set(sessionID, { agent: message.agent, model: message.model })
      if (prolonged.has(sessionID) && parts.every((part) => part.synthetic)) return
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
      if (!parents.has(sessionID)) parents.set(sessionID, (await client.session.get({ path: { id: sessionID } })).data?.parentID)
      if (!briefs.has(sessionID)) briefs.set(sessionID, send(sessionID, "SessionStart").additionalContext)
      const text = send(sessionID, "UserPromptSubmit", { prompt, agent_type: message.agent }).additionalContext
      if (text) parts.push({ id: `${parts.at(-1).id}r`, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.before": ({ tool, sessionID, callID }, { args }) => send(sessionID, "PreToolUse", call(tool, callID, args)),
    "tool.execute.after": ({ tool, sessionID, callID, args }, result) =>
      send(sessionID, "PostToolUse", { ...call(tool, callID, args), tool_response: result }),
    event: ({ event: { type, properties } }) => {
      if (type === "session.created") parents.set(properties.info.id, properties.info.parentID)
      if (type === "message.part.updated") onPart(properties.part)
      if (type === "session.idle") {
        const id = properties.sessionID
        // `opencode run` ends with the turn, so nothing that we said would reach the model.
        const fields = { last_assistant_message: words.get(id), stop_hook_active: prolonged.delete(id) || process.argv[2] === "run" }
        const { reason } = send(id, rootOf(id) === id ? "Stop" : "SubagentStop", fields)
        words.delete(id)
        if (!reason) return
        prolonged.add(id)
        return client.session.promptAsync({ path: { id }, body: { ...speakers.get(id), parts: [{ type: "text", text: reason, synthetic: true }] } })
      }
    },
  }
  const quietly = (handler) => async (...given) => {
    let refusal
    try {
      refusal = (await handler(...given))?.permissionDecisionReason
    } catch {}
    if (refusal) throw new Error(refusal)
  }
  return existsSync(setup.launcher) ? Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, quietly(handler)])) : {}
}
