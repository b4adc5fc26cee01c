// mdbrain for DeepSeek Harness. This only carries messages: every decision is made in Python.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { Bridge, GUARD_TIMEOUT_MS, PROMPT_TIMEOUT_MS, UNREACHABLE, WORK_TIMEOUT_MS, clip, quietly } from './bridge.js'

export const name = 'mdbrain'
export const inject = ['tools', 'llm']

const WATCHED_TOOLS = new Set(['read', 'edit', 'write', 'bash'])
// What is told at a tool call stays in the chat, so it has a source of its own, which is never withdrawn.
const TOOL_SOURCE = `${name}-tool`

export async function apply(ctx, config) {
  // `mdbrain install dsh` writes this file.
  const command = JSON.parse(readFileSync(new URL('./command.json', import.meta.url), 'utf8'))
  const bridge = new Bridge(command, async question => {
    const answer = await askModel(ctx.llm, question)
    await bridge.call('answer', { ask: question.ask, ...answer }, PROMPT_TIMEOUT_MS)
  })
  ctx.effect(() => () => bridge.close())

  const call = async (method, session, params, timeoutMs) => {
    const { cwd: start, origin, parentSession } = session.header
    // A chat can change directory; its header keeps only the first one.
    const cwd = ctx.get('workingDirectory')?.get(session) ?? start
    const { provider, model } = session.requestHeader()?.config ?? {}
    const subagent = origin === 'subagent'
    // A host that serves several people answers this event with the name of the chat's identity.
    const identity = (await ctx.serial('mdbrain/identity', session)) ?? config?.identity
    const chat = { cwd, start, session: session.id, subagent, parent: subagent ? parentSession : undefined, identity }
    const profile = ctx.get('profileContext')?.name
    return bridge.call(method, { ...params, ...chat, host: 'dsh', profile, route: { provider, model } }, timeoutMs)
  }

  let hasTools = false
  const registerTools = async () => {
    const tools = hasTools ? undefined : await bridge.call('tools', { identity: config?.identity }, PROMPT_TIMEOUT_MS)
    if (!tools || hasTools) return
    hasTools = true
    for (const tool of tools) {
      ctx.tools.register({
        ...tool,
        output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
        execute: async (args, { agent }) => {
          const answer = (await call('tool', agent.session, { name: tool.name, args }, WORK_TIMEOUT_MS)) ?? UNREACHABLE
          if (answer.failed) throw new Error(answer.text)
          return answer.text
        },
      })
    }
  }

  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const prompt = await next()
    const text = agent && (await quietly(() => call('standing', agent.session, {}, PROMPT_TIMEOUT_MS)))
    // With interpolation on, a memory holding {{x}} would fail every turn.
    if (text) prompt.sections.push({ name, text, interpolate: false })
    return prompt
  })

  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const prompt = await quietly(() => clip(typedText(messages)))
    if (!prompt) return next()
    await quietly(() => withdrawRecalled(agent.session))
    await quietly(registerTools)
    const step = await next()
    if (step.kind !== 'enter') return step
    const text = await quietly(() => call('recalled', agent.session, { prompt }, PROMPT_TIMEOUT_MS))
    return text ? { ...step, messages: [...step.messages, ownMessage([{ type: 'text', text }])] } : step
  })

  ctx.on('tools/pre-execute', async (exec, next) => {
    const isWatched = WATCHED_TOOLS.has(exec.name) && exec.agent
    const ask = () => call('using', exec.agent.session, toolUse(exec, {}), GUARD_TIMEOUT_MS)
    const reason = isWatched && (await quietly(ask))
    return reason ? { kind: 'deny', reason } : next()
  })

  ctx.on('tools/post-execute', async (exec, result, next) => {
    const decision = await next()
    if (!WATCHED_TOOLS.has(exec.name) || !exec.agent || result.isError) return decision
    const text = await quietly(() => call('used', exec.agent.session, toolUse(exec, result), PROMPT_TIMEOUT_MS))
    if (!text) return decision
    const told = ownMessage([{ type: 'text', text }], TOOL_SOURCE)
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), told] }
  })

  const messagesOfTurn = new WeakMap()
  const lastAnswer = new WeakMap()
  ctx.on('session/event', (session, { type, data }) =>
    quietly(() => {
      if (type === 'compaction/start') return call('compaction', session, {}, PROMPT_TIMEOUT_MS)
      if (type === 'compaction/summary') {
        return call('summary', session, { text: textOf(data.summary) }, PROMPT_TIMEOUT_MS)
      }
      if (type === 'assistant/message') lastAnswer.set(session, textOf(data.message.content))
      if (type === 'turn/start') messagesOfTurn.set(session, [])
      if (type === 'user/message') messagesOfTurn.get(session)?.push(data)
      // A sub-agent's task looks like a user's message, but a model wrote it.
      if (type !== 'turn/end' || data.reason.kind !== 'completed' || session.header.origin === 'subagent') return
      const text = clip(typedText(messagesOfTurn.get(session) ?? []))
      return call('turn', session, { turn: data.turn, text, answer: lastAnswer.get(session) }, PROMPT_TIMEOUT_MS)
    }),
  )

  ctx.inject(['commands'], ({ commands }) =>
    commands.register({
      name: 'brain',
      description: 'Manage long-term memory',
      input: { hint: 'help' },
      handler: async ({ agent, rawInput }) => {
        const answer = (await call('command', agent.session, { line: rawInput }, WORK_TIMEOUT_MS)) ?? UNREACHABLE
        return { kind: answer.failed ? 'error' : 'success', text: answer.text }
      },
    }),
  )

  await registerTools()
}

async function askModel(llm, { provider, model, system, prompt, max_tokens, timeout_ms }) {
  const request = {
    provider,
    model,
    system,
    messages: [{ role: 'user', content: [{ type: 'text', text: prompt }] }],
    maxTokens: max_tokens,
    signal: AbortSignal.timeout(timeout_ms),
    // Other providers have other names for their efforts.
    ...(/deepseek/i.test(provider) && { reasoningEffort: 'off' }),
  }
  try {
    let text = ''
    for await (const chunk of llm.stream(request)) {
      if (chunk.type === 'text-delta') text += chunk.text
      // A failure arrives as a chunk, not as a throw.
      if (chunk.type === 'finish' && chunk.reason.kind !== 'stop') {
        return { failure: chunk.reason.failure?.code ?? chunk.reason.kind }
      }
    }
    return { text }
  } catch (error) {
    return { failure: error?.name }
  }
}

function typedText(messages) {
  return textOf(messages.filter(message => message.source.kind === 'user').flatMap(message => message.content))
}

function textOf(content) {
  if (typeof content === 'string') return content
  return content
    .filter(block => block.type === 'text')
    .map(block => block.text)
    .join('\n')
}

function toolUse({ name: tool, arguments: args }, { value }) {
  const { file_path, command, workdir, old_string: old, new_string: text = args.content } = args
  const output = command && value ? clip(`${value.stdout?.text ?? ''}\n${value.stderr?.text ?? ''}`) : ''
  const edit = { old: old && clip(old), new: text && clip(text) }
  const outcome = { output, succeeded: !value?.exitCode }
  return { tool, file: file_path, command: command && clip(command), workdir, ...edit, ...outcome }
}

function ownMessage(content, kind = name) {
  return { id: randomUUID(), role: 'user', content, source: { kind } }
}

// Empties our earlier message, so that recalled memories do not pile up in the chat.
function withdrawRecalled(session) {
  for (const seq of [...session.surface.nodes]) {
    const { type, data } = session.eventAt(seq)
    if (type === 'user/message' && data.source.kind === name && data.content.length > 0) {
      const surfaceOp = { op: 'replace', startSeq: seq, endSeq: seq }
      session.append('user/message', ownMessage([]), { surfaceOp, sourceEventSeqs: [seq] })
    }
  }
}
