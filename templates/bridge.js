// Talks to `mdbrain bridge`. A call never throws: it gives undefined if Python is missing, dead or slow.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'

export const PROMPT_TIMEOUT_MS = 10_000
// A tool call that waits this long for the guards goes ahead.
export const GUARD_TIMEOUT_MS = 5_000
// Longer than a write can be set to wait for the store's lock.
export const WORK_TIMEOUT_MS = 150_000
export const UNREACHABLE = { failed: true, text: 'mdbrain did not answer. Run `mdbrain doctor` in a terminal.' }
// A prompt is searched by its two ends, so a huge paste need not be sent whole.
const MAX_PROMPT_CHARS = 200_000
// After this many failures in a row, calls are skipped for a while rather than slow down every step.
const MAX_FAILURES = 3
const REST_MS = 30_000
// Doing one of these twice does no more than doing it once. A tool or a command may write.
const REPEATABLE = new Set(['tools', 'standing', 'recalled', 'using', 'used', 'compaction', 'summary', 'turn'])
const DIED = Symbol('died')

export class Bridge {
  #command
  #answer
  #child
  #waiting = new Map()
  #lastId = 0
  #failures = 0
  #failedAt = 0
  #closed = false
  #warned = new Set()

  // `answer` is called with each question that Python has for the host's model.
  constructor(command, answer) {
    this.#command = command
    this.#answer = answer
  }

  async call(method, params, timeoutMs) {
    // A process may have died since the last call, with the news of it still on its way.
    const mayRetry = this.#child !== undefined && REPEATABLE.has(method)
    let result = await this.#send(method, params, timeoutMs)
    if (result === DIED && mayRetry && !this.#closed) result = await this.#send(method, params, timeoutMs)
    return result === DIED ? undefined : result
  }

  close() {
    this.#closed = true
    this.#child?.stdin.end()
  }

  #send(method, params, timeoutMs) {
    const resting = this.#failures >= MAX_FAILURES && Date.now() - this.#failedAt < REST_MS
    const child = this.#child ?? (resting ? undefined : this.#start())
    if (!child) return Promise.resolve(undefined)
    const id = ++this.#lastId
    return new Promise(resolve => {
      const timer = setTimeout(() => this.#fail(child), timeoutMs)
      this.#waiting.set(id, result => {
        clearTimeout(timer)
        this.#waiting.delete(id)
        resolve(result)
      })
      child.stdin.write(JSON.stringify({ id, method, params }) + '\n')
    })
  }

  #start() {
    const [program, ...args] = this.#command
    try {
      const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true })
      const fail = () => this.#fail(child, DIED)
      child.on('error', fail).on('close', fail)
      child.stdin.on('error', fail)
      createInterface({ input: child.stdout }).on('line', line => this.#receive(line))
      this.#child = child
    } catch {
      this.#countFailure()
    }
    return this.#child
  }

  #receive(line) {
    try {
      const reply = JSON.parse(line)
      this.#failures = 0
      if (reply.warning) this.#warn(reply.warning)
      if (reply.ask) this.#answer(reply)
      else this.#waiting.get(reply.id)?.(reply.result)
    } catch {
      // Not a reply: something else in that Python printed a line.
    }
  }

  #warn(text) {
    if (!this.#warned.has(text)) console.warn(`mdbrain: ${text}`)
    this.#warned.add(text)
  }

  // Killing is safe at any moment, since a write to the store is all or nothing.
  #fail(child, outcome) {
    if (child !== this.#child) return
    this.#child = undefined
    this.#countFailure()
    child.kill('SIGKILL')
    for (const finish of [...this.#waiting.values()]) finish(outcome)
  }

  #countFailure() {
    this.#failures += 1
    this.#failedAt = Date.now()
  }
}

// A throw in a host's listener would fail the user's turn.
export async function quietly(action) {
  try {
    return await action()
  } catch (error) {
    console.warn(`mdbrain: ${error}`)
  }
}

export function clip(text) {
  const half = MAX_PROMPT_CHARS / 2
  return text.length > MAX_PROMPT_CHARS ? `${text.slice(0, half)}\n${text.slice(-half)}` : text
}
