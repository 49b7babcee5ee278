// Written by `lsp-recorder init`. It serves both versions of OpenCode, whose plugins have little in common.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"

const setup = SETUP
const parents = new Map()
const models = new Map()
const words = new Map()
const briefs = new Map()
const prolonged = new Set()

const rootOf = (id) => (parents.get(id) ? rootOf(parents.get(id)) : id)
const call = (tool, id, args) => ({ tool_name: tool, tool_use_id: id, tool_input: args })
const usage = ({ input, output, reasoning, cache }) => ({
  tokens: { input, output: output + reasoning, cache_read: cache.read, cache_write: cache.write },
})
const sender = (cwd) => (id, event, fields) => {
  const child = rootOf(id) === id ? {} : { agent_id: id }
  const payload = { session_id: rootOf(id), hook_event_name: event, cwd, model: models.get(id), ...child, ...fields }
  const env = { ...process.env, OPENCODE_PID: String(process.pid) }
  const { stdout } = spawnSync(setup.launcher, ["hook", "opencode"], { input: JSON.stringify(payload), env, timeout: 60000 })
  return stdout?.length ? JSON.parse(stdout) : {}
}
// A handler that throws fails the agent's tool call, so only a refusal does.
const quietly = (handler) => async (...given) => {
  let refusal
  try {
    refusal = (await handler(...given))?.permissionDecisionReason
  } catch {}
  if (refusal) throw new Error(refusal)
}

const version1 = async ({ directory, client }) => {
  const send = sender(directory)
  const commands = new Map() // as typed; the message has only what one expands to
  const speakers = new Map() // a prompt of ours must not switch the session's agent or model
  const onPart = (part) => {
    const { type, sessionID, state, tokens } = part
    if (type === "text" && part.time) words.set(sessionID, part.text)
    if (type === "text" && part.time?.end && !part.synthetic) send(sessionID, "Said", { text: part.text, began: part.time.start })
    // tool.execute.after does not fire for a call that fails.
    if (type === "tool" && state.status === "error")
      send(sessionID, "PostToolUseFailure", { ...call(part.tool, part.callID, state.input), error: state.error })
    if (type === "step-finish") send(sessionID, "Usage", usage(tokens))
  }
  const handlers = {
    config: (config) => {
      // Any table of servers turns on all the built-in ones, some of which download themselves.
      if (!config.lsp) config.lsp = Object.fromEntries(setup.unwanted.map((id) => [id, { disabled: true }]))
      if (config.lsp === true) config.lsp = {}
      if (setup.mcp) config.mcp = { "lsp-recorder": { type: "local", command: [setup.launcher, "mcp"], timeout: 60000 }, ...config.mcp }
      for (const [id, server] of Object.entries(setup.servers)) config.lsp[id] = { ...config.lsp[id], ...server }
    },
    "experimental.chat.system.transform": ({ sessionID }, { system }) => system.push(...[setup.hint, briefs.get(sessionID)].filter(Boolean)),
    "shell.env": ({ sessionID }, { env }) => (env.OPENCODE_SESSION_ID = rootOf(sessionID)),
    "command.execute.before": ({ sessionID, command, arguments: given }) => commands.set(sessionID, `/${command} ${given}`.trim()),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      speakers.set(sessionID, { agent: message.agent, model: message.model })
      models.set(sessionID, message.model?.modelID)
      if (prolonged.has(sessionID) && parts.every((part) => part.synthetic)) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
      const prompt = commands.get(sessionID) ?? typed.map((part) => part.text).join("\n")
      commands.delete(sessionID)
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
  return existsSync(setup.launcher) ? Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, quietly(handler)])) : {}
}

const version2 = async (context) => {
  if (!existsSync(setup.launcher) || !context.tool?.hook) return
  const send = sender(context.location.directory)
  const own = new Set() // one service runs the sessions of every project
  const hook = (domain, name, handler) => context[domain].hook(name, quietly(handler))

  await context.mcp.transform((servers) => {
    if (!servers.get("lsp-recorder")) servers.set("lsp-recorder", { type: "local", command: [setup.launcher, "mcp"], codemode: false })
  })
  // It does not wait for MCP servers, so the first request would name tools that the model lacks.
  let patience = 50
  const untilToolsAreThere = async () => {
    const areThere = async () => (await context.tool.list()).some((tool) => tool.id.endsWith("find_uses"))
    while (patience-- > 0 && !(await areThere())) await new Promise((wake) => setTimeout(wake, 200))
    patience = 0
  }

  await hook("session", "prompt", async ({ sessionID, prompt, metadata }) => {
    if (!parents.has(sessionID)) parents.set(sessionID, (await context.session.get({ sessionID })).parentID)
    if (!briefs.has(sessionID)) briefs.set(sessionID, send(sessionID, "SessionStart").additionalContext)
    own.add(sessionID)
    const text = send(sessionID, "UserPromptSubmit", { prompt: metadata?.displayText ?? prompt.text }).additionalContext
    await untilToolsAreThere()
    if (text) await context.session.synthetic({ sessionID, text, resume: false })
  })
  await hook("session", "context", ({ sessionID, model, system }) => {
    models.set(sessionID, model.id)
    for (const text of [setup.mcpHint, briefs.get(sessionID)]) if (text) system.push({ type: "text", text })
  })
  await hook("tool", "execute.before", ({ tool, sessionID, id, input }) => send(sessionID, "PreToolUse", call(tool, id, input)))
  await hook("tool", "execute.after", ({ tool, sessionID, id, input, result, error }) => {
    if (error) send(sessionID, "PostToolUseFailure", { ...call(tool, id, input), error: error.message, feedback: error.error?.feedback })
    else send(sessionID, "PostToolUse", { ...call(tool, id, input), tool_response: { content: result.content, metadata: result.metadata } })
  })
  await hook("session", "experimental.idle", async ({ sessionID }) => {
    const fields = { last_assistant_message: words.get(sessionID), stop_hook_active: prolonged.delete(sessionID) }
    const { reason } = send(sessionID, rootOf(sessionID) === sessionID ? "Stop" : "SubagentStop", fields)
    words.delete(sessionID)
    if (!reason) return
    prolonged.add(sessionID)
    await context.session.synthetic({ sessionID, text: reason })
  })

  const began = new Map() // its words can end after the call that follows them has run
  const listening = new AbortController()
  quietly(async () => {
    for await (const { type, data } of context.event.subscribe({ signal: listening.signal })) {
      if (!own.has(data?.sessionID)) continue
      if (type === "session.text.ended") words.set(data.sessionID, data.text)
      if (type === "session.text.started") began.set(data.sessionID, Date.now())
      if (type === "session.text.ended") send(data.sessionID, "Said", { text: data.text, began: began.get(data.sessionID) })
      if (type === "session.step.ended" && data.tokens) send(data.sessionID, "Usage", usage(data.tokens))
    }
  })()
  return () => listening.abort()
}

export default { id: "lsp-recorder", server: version1, setup: version2 }
