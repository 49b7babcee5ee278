// Written by `lsp-recorder init`. A handler that throws fails the agent's tool call, so only a refusal does.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"

const setup = SETUP

export const LspRecorder = async ({ directory, client }) => {
  const parents = new Map()
  const models = new Map()
  const words = new Map()
  const briefs = new Map()
  const rootOf = (id) => (parents.get(id) ? rootOf(parents.get(id)) : id)
  const send = (id, event, fields) => {
    const child = rootOf(id) === id ? {} : { agent_id: id }
    const payload = { session_id: rootOf(id), hook_event_name: event, cwd: directory, model: models.get(id), ...child, ...fields }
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
      models.set(sessionID, message.model?.modelID)
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
      if (!parents.has(sessionID)) parents.set(sessionID, (await client.session.get({ path: { id: sessionID } })).data?.parentID)
      if (!briefs.has(sessionID)) briefs.set(sessionID, send(sessionID, "SessionStart").additionalContext)
      send(sessionID, "UserPromptSubmit", { prompt, agent_type: message.agent })
    },
    "tool.execute.before": ({ tool, sessionID, callID }, { args }) => send(sessionID, "PreToolUse", call(tool, callID, args)),
    "tool.execute.after": ({ tool, sessionID, callID, args }, result) =>
      send(sessionID, "PostToolUse", { ...call(tool, callID, args), tool_response: result }),
    event: ({ event: { type, properties } }) => {
      if (type === "session.created") parents.set(properties.info.id, properties.info.parentID)
      if (type === "message.part.updated") onPart(properties.part)
      if (type === "session.idle") {
        const id = properties.sessionID
        // Nothing that we say here would reach the model, which stop_hook_active tells the hook.
        send(id, rootOf(id) === id ? "Stop" : "SubagentStop", { last_assistant_message: words.get(id), stop_hook_active: true })
        words.delete(id)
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
