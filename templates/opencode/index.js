// mdbrain for OpenCode. This only carries messages: every decision is made in Python.
import { readFileSync } from 'node:fs'
import { Bridge, GUARD_TIMEOUT_MS, PROMPT_TIMEOUT_MS, UNREACHABLE, WORK_TIMEOUT_MS, clip, quietly } from './bridge.js'

// OpenCode asks for the tools only once, so a slow start is waited for.
const START_TIMEOUT_MS = 30_000
const TOAST_MS = 15_000
const WATCHED_TOOLS = new Set(['read', 'edit', 'write', 'apply_patch', 'bash'])
const SCRIPTED_COMMANDS = new Set(['run', 'github'])

export async function mdbrain({ client, directory }) {
  // `mdbrain install opencode` writes this file.
  const bridge = new Bridge(JSON.parse(readFileSync(new URL('./command.json', import.meta.url), 'utf8')))
  const unattended = process.argv.some(word => SCRIPTED_COMMANDS.has(word))
  const host = { cwd: directory, unattended, shows_notices: true }

  const chats = new Map()
  const chatOf = async session => {
    if (!chats.has(session)) {
      const { data } = await client.session.get({ path: { id: session } })
      if (!chats.has(session)) chats.set(session, { session, parent: data?.parentID })
    }
    return chats.get(session)
  }
  const call = (method, { session, parent }, params, timeoutMs = PROMPT_TIMEOUT_MS) =>
    bridge.call(method, { ...params, ...host, host: 'opencode', session, parent, subagent: !!parent }, timeoutMs)

  const showNotices = async chat => {
    const message = !unattended && (await call('notices', chat))
    if (message) await client.tui.showToast({ body: { message, variant: 'info', duration: TOAST_MS } })
  }

  // Titles and summaries are written by hidden agents, which may use another provider and need no memories.
  let hiddenPrompts
  const isSideRequest = async system => {
    hiddenPrompts ??= (await client.app.agents()).data?.filter(a => a.native && a.hidden && a.prompt).map(a => a.prompt)
    return hiddenPrompts?.some(prompt => system[0]?.startsWith(prompt))
  }

  const tools = (await bridge.call('tools', { cwd: directory }, START_TIMEOUT_MS)) ?? []
  const asTool = ({ name, description, parameters }) => ({
    description,
    args: parameters.properties ?? {},
    execute: async (args, { sessionID }) => {
      const answer = (await call('tool', await chatOf(sessionID), { name, args }, WORK_TIMEOUT_MS)) ?? UNREACHABLE
      if (answer.failed) throw new Error(answer.text)
      return answer.text
    },
  })

  const hooks = {
    // OpenCode takes every one of `args` to be required.
    'tool.definition': ({ toolID }, definition) => {
      definition.jsonSchema = tools.find(tool => tool.name === toolID)?.parameters ?? definition.jsonSchema
    },

    'experimental.chat.system.transform': async ({ sessionID }, { system }) => {
      if (!sessionID || (await isSideRequest(system))) return
      const text = await call('standing', await chatOf(sessionID))
      if (text) system.push(text)
    },

    // The message that follows is the command's template, which is not the user's text.
    'command.execute.before': async ({ sessionID, command, arguments: words }) => {
      ;(await chatOf(sessionID)).command = `/${command} ${words}`
    },

    'chat.message': async ({ sessionID }, { message, parts }) => {
      const chat = await chatOf(sessionID)
      const typed = parts.filter(part => part.type === 'text' && !part.synthetic).map(part => part.text)
      const prompt = clip(chat.command ?? typed.join('\n'))
      chat.command = undefined
      if (!prompt) return
      // A message that is sent while the agent works joins that turn.
      chat.turn ??= { turn: message.id, prompts: [] }
      chat.turn.prompts.push(prompt)
      chat.recalled = { message: message.id, text: await call('recalled', chat, { prompt }) }
      await showNotices(chat)
    },

    // This list is for one request, so recalled memories are never saved with the chat, and do not pile up. The
    // request for a title shares its messages, so the prompt is replaced by a copy.
    'experimental.chat.messages.transform': (_input, { messages }) => {
      const chat = chats.get(messages[0]?.info.sessionID)
      if (!chat?.recalled?.text || chat.compaction) return
      const at = messages.findIndex(({ info }) => info.id === chat.recalled.message)
      const part = { type: 'text', synthetic: true, text: chat.recalled.text }
      if (at >= 0) messages[at] = { ...messages[at], parts: [...messages[at].parts, part] }
    },

    'tool.execute.after': async ({ tool, sessionID, callID, args }, result) => {
      if (!WATCHED_TOOLS.has(tool)) return
      const outcome = { output: args?.command ? clip(result.output ?? '') : '', succeeded: !result.metadata?.exit }
      const text = await call('used', await chatOf(sessionID), { ...toolUse(tool, callID, args), ...outcome })
      if (text) result.output += `\n\n${text}`
    },

    'experimental.text.complete': async ({ sessionID }, { text }) => {
      const chat = await chatOf(sessionID)
      if (chat.compaction) chat.compaction.text = text
      else if (chat.turn) chat.turn.answer = text
    },

    'experimental.session.compacting': async ({ sessionID }) => {
      const chat = await chatOf(sessionID)
      chat.compaction = {}
      await call('compaction', chat)
    },

    // `opencode run` exits without waiting for this, so each call is sent before anything is awaited.
    event: async ({ event: { type, properties } }) => {
      const chat = chats.get(properties?.sessionID)
      if (!chat) return
      const { turn, compaction } = chat
      if (type === 'session.compacted' && compaction) {
        chat.compaction = undefined
        await call('summary', chat, compaction)
      }
      // After an overflow, OpenCode compacts the chat and goes on with the turn.
      const hasFailed = type === 'session.error' && properties.error?.name !== 'ContextOverflowError'
      if (hasFailed || type === 'session.idle') chat.turn = chat.compaction = undefined
      if (type === 'session.idle' && turn && !chat.parent) {
        await call('turn', chat, { turn: turn.turn, text: clip(turn.prompts.join('\n\n')), answer: turn.answer })
        await showNotices(chat)
      }
    },

    dispose: () => bridge.close(),
  }

  // To throw is to stop the call, so only a guard's reason may be thrown.
  const guard = async ({ tool, sessionID, callID }, { args }) => {
    if (!WATCHED_TOOLS.has(tool)) return
    const reason = await quietly(async () => {
      const chat = await chatOf(sessionID)
      const answer = await call('using', chat, toolUse(tool, callID, args), GUARD_TIMEOUT_MS)
      if (answer) quietly(() => showNotices(chat))
      return answer
    })
    if (reason) throw new Error(reason)
  }

  const quiet = Object.entries(hooks).map(([name, hook]) => [name, (...args) => quietly(() => hook(...args))])
  const tool = Object.fromEntries(tools.map(each => [each.name, asTool(each)]))
  return { ...Object.fromEntries(quiet), 'tool.execute.before': guard, tool }
}

function toolUse(tool, call, args) {
  const { filePath: file, patchText: patch, command, workdir, oldString: old, newString: written = args.content } = args
  const edit = { patch: patch && clip(patch), old: old && clip(old), new: written && clip(written) }
  return { tool, call, file, command: command && clip(command), workdir, ...edit }
}
