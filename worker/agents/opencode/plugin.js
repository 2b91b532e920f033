// Passes OpenCode's events to engrain-hook. `engrain agents connect` rewrites this file.
// OpenCode denies a tool call when a handler throws, so none does, but for a gate.
import { execFile } from "node:child_process"

const COMMAND = __COMMAND__
const EVENTS = __EVENTS__
const PATIENCE = 5000

const run = (payload) =>
  new Promise((resolve) => {
    const child = execFile('/bin/sh', ['-c', COMMAND], { timeout: PATIENCE }, (_, output) => resolve(output))
    child.stdin.on('error', () => {})
    child.stdin.end(JSON.stringify(payload))
    setTimeout(resolve, PATIENCE).unref()
  })

const quietly = (handler) => (input, output) => handler(input, output).catch(() => {})

export const Engrain = async ({ client, directory }) => {
  const parents = new Map()
  const started = new Set()
  const owed = new Map() // After a compaction: the rules that go with the session's next text.

  const ask = quietly(async ({ session, ...fields }) => {
    if (!EVENTS.includes(fields.hook_event_name)) return
    let root = session
    while (parents.has(root)) root = parents.get(root)
    const who = root === session ? { session_id: session } : { session_id: root, agent_id: session }
    return JSON.parse(await run({ ...fields, ...who, cwd: directory }))
  })

  const contextFor = async (session, hook_event_name, fields) => {
    const reply = await ask({ session, hook_event_name, ...fields })
    const message = reply?.systemMessage
    if (message) quietly(async () => client.tui.showToast({ body: { message, variant: 'info' } }))()
    return reply?.hookSpecificOutput?.additionalContext
  }

  const withOwed = (session, ...texts) => {
    const all = [owed.get(session), ...texts].filter(Boolean).join('\n')
    owed.delete(session)
    return all
  }

  return {
    event: quietly(async ({ event: { type, properties } }) => {
      if (type.startsWith('session.') && properties.info?.parentID) {
        parents.set(properties.info.id, properties.info.parentID)
      }
      if (type === 'session.compacted') {
        const session = properties.sessionID
        owed.set(session, await contextFor(session, 'SessionStart', { source: 'compact' }))
      }
    }),

    'chat.message': quietly(async ({ sessionID }, { message, parts }) => {
      const isFirst = !started.has(sessionID)
      started.add(sessionID)
      const prompt = parts.filter((part) => part.type === 'text' && !part.synthetic).map((part) => part.text)
      const text = withOwed(
        sessionID,
        isFirst && (await contextFor(sessionID, 'SessionStart', { source: 'startup' })),
        await contextFor(sessionID, 'UserPromptSubmit', { prompt: prompt.join('\n') }),
      )
      if (!text) return
      parts.push({ id: `${parts.at(-1).id}e`, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    }),

    'tool.execute.before': async (input, output) => {
      if (input?.tool !== 'bash') return
      const call = { session: input.sessionID, tool_name: input.tool, tool_input: output?.args }
      const reply = await ask({ hook_event_name: 'PreToolUse', ...call })
      if (reply?.decision === 'block' && reply.reason) throw new Error(reply.reason)
    },

    'tool.execute.after': quietly(async ({ tool, sessionID, args }, result) => {
      if (tool !== 'bash') return
      const tool_response = { output: result.output, exit: result.metadata?.exit }
      const call = { tool_name: tool, tool_input: args, tool_response, is_interrupt: tool_response.exit === null }
      const text = withOwed(sessionID, await contextFor(sessionID, 'PostToolUse', call))
      if (text) result.output += `\n\n${text}`
    }),
  }
}
