// Runs inside DSH and speaks JSON lines with dsheval on descriptor 3. DSH's own stdio protocol cannot cancel, list
// or call tools, open a session in another workspace or answer approvals, and a plugin's console.log can break it.
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const name = 'dsheval-bridge'
export const inject = ['agents', 'llm', 'loader', 'tools']

const EVENTS = new Set(['user/message', 'assistant/message', 'tool/call', 'tool/result', 'turn/end'])
const ACTIVE = 2

export function apply(ctx, config) {
  const channel = new Socket({ fd: 3 })
  const send = (message, then) => channel.write(JSON.stringify(message) + '\n', then)
  const handles = new Map()
  const permits = new Map()
  const direct = new Set()
  let stopping = false

  const offered = tool => !config.deny.includes(tool) && (config.allow?.includes(tool) ?? true)
  const describe = entry => ({
    id: entry.options.id,
    name: entry.options.name,
    disabled: Boolean(entry.disabled),
    active: entry.fiber?.state === ACTIVE,
    missing: Object.keys(entry.fiber?.inject ?? {}).filter(service => !entry.fiber.ctx.get(service)),
    keys: Object.keys(entry.options.config ?? {}),
  })

  const operations = {
    async rows() {
      // Only then has DSH finished, and printed why any row did not load.
      await new Promise(resolve => ctx.get('appReady').onReady(resolve))
      return [...ctx.loader.entries()].map(describe)
    },
    tools: ({ session }) => ctx.tools.schemas(session ? ctx.agents.get(session) : undefined),
    async open({ session, workspace, resume }) {
      const agentOptions = config.agent
      const opening = resume
        ? ctx.agents.resume({ resumeSessionId: session, agentOptions })
        : ctx.agents.create({ sessionId: session, meta: { cwd: workspace }, agentOptions })
      handles.set(session, await opening)
    },
    async close({ session }) {
      await handles.get(session).dispose()
      handles.delete(session)
    },
    async prompt({ session, text }) {
      const agent = ctx.agents.get(session)
      await agent.whenIdle()  // A plugin may have started a turn of its own.
      send({ type: 'prompted', session })
      agent.followup(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } }))
    },
    cancel({ sessions }) {
      // With a reason that is not frozen, 0.1.5 never ends the turn.
      for (const session of sessions) ctx.agents.get(session)?.cancel(Object.freeze({ kind: 'user' }))
    },
    async call({ session, tool, args, seconds }) {
      const callId = randomUUID()
      const agent = session ? ctx.agents.get(session) : undefined
      direct.add(callId)
      const signal = AbortSignal.timeout(Math.ceil(seconds * 1000))
      const { isError, content, value } = await ctx.tools.execute({ callId, name: tool, arguments: args, agent, signal })
      return { isError, content, value }
    },
    permit: ({ ticket, refusal }) => permits.get(ticket)(refusal),
    // The order of DSH's own shutdown: sessions end while the plugins still run, then the plugins flush.
    async stop() {
      stopping = true
      const root = ctx.root.fiber
      const owned = [...handles.values()]
      await Promise.allSettled([ctx.get('subagents')?.drainDescendants?.(owned.map(handle => handle.agent))])
      await Promise.allSettled(owned.map(handle => handle.dispose()))
      await Promise.allSettled([root.dispose()])
      process.exit(0)
    },
  }

  createInterface({ input: channel }).on('line', async line => {
    const request = JSON.parse(line)
    try {
      send({ id: request.id, value: (await operations[request.op](request)) ?? null })
    } catch (error) {
      send({ id: request.id, error: String(error?.message ?? error) })
    }
  })
  // A failed boot disposes every plugin, yet can leave the process alive.
  ctx.effect(() => () => void (stopping || channel.end()))

  ctx.on('session/event', (session, { type, data }) => {
    if (EVENTS.has(type)) send({ type, session: session.id, data: { ...data, stream: undefined } })
  })
  ctx.on('agent/status', ({ agent, status }) => void send({ type: status, session: agent.session.id }))
  ctx.on('session/created', ({ id, header }) => {
    if (header.parentSession) send({ type: 'child/start', session: id, data: { parent: header.parentSession } })
  })
  ctx.on('subagent/end', ({ id }) => void send({ type: 'child/end', session: id }))
  ctx.on('agent/created', ({ agent }) => {
    const deny = ctx.tools.schemas().map(tool => tool.name).filter(tool => !offered(tool))
    if (deny.length) agent.ctx.tools.restrict({ deny })
  })
  ctx.on('approval/request', ({ toolName }) => {
    send({ type: 'approval', data: { name: toolName } })
    return 'allowed-once'
  })
  ctx.tools.guard(call => (offered(call.name) ? undefined : 'this tool is not offered here'))
  ctx.on('tools/pre-execute', async ({ callId, name, arguments: args, agent }, next) => {
    if (direct.delete(callId)) return next()
    const ticket = randomUUID()
    send({ type: 'tool/permit', session: agent?.session.id, data: { ticket, callId, name, arguments: args } })
    const reason = await new Promise(resolve => permits.set(ticket, resolve))
    permits.delete(ticket)
    return reason ? { kind: 'deny', reason } : next()
  }, { prepend: true })

  if (config.sessionHeader) nameSessions(ctx, config.sessionHeader)
}

// Only DSH's own adapter tells the gateway which session a call belongs to.
function nameSessions(ctx, header) {
  const current = new AsyncLocalStorage()
  const plain = globalThis.fetch
  globalThis.fetch = (input, init) => {
    const session = current.getStore()
    if (!session) return plain(input, init)
    const headers = new Headers(init?.headers ?? input.headers)
    headers.set(header, session)
    return plain(input, { ...init, headers })
  }
  ctx.on('llm/stream', async function* ({ sessionId }, next) {
    const chunks = current.run(sessionId, () => next()[Symbol.asyncIterator]())
    try {
      for (let step; !(step = await current.run(sessionId, () => chunks.next())).done; ) yield step.value
    } finally {
      await chunks.return?.()
    }
  })
}
