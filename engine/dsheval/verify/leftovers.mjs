// Runs in a sandbox after DSH has ended. Prints what is still there, and the files that hold any of its arguments.
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const GRACE_MS = 2000
const MOST = 50
const LISTENING = '0A'
const [gateway, ...needles] = process.argv.slice(2)

function attempt(action, otherwise) {
  try {
    return action()
  } catch {
    return otherwise
  }
}

const read = path => attempt(() => readFileSync(path, 'utf8'), '')
const list = folder => attempt(() => readdirSync(folder, { withFileTypes: true }), [])

function processes() {
  const ours = new Set([1, process.ppid, process.pid])
  const others = readdirSync('/proc').filter(name => /^\d+$/.test(name) && !ours.has(Number(name)))
  return others.map(pid => read(`/proc/${pid}/cmdline`).replaceAll('\0', ' ').trim().slice(0, 200)).filter(Boolean)
}

function ports() {
  const sockets = ['tcp', 'tcp6'].flatMap(table => read(`/proc/net/${table}`).split('\n')).map(line => line.trim().split(/\s+/))
  const open = sockets.filter(fields => fields[3] === LISTENING).map(fields => parseInt(fields[1].split(':')[1], 16))
  return [...new Set(open)].filter(port => port !== Number(gateway))
}

function holdsNeedle(path) {
  const [buffer, overlap, file] = [Buffer.allocUnsafe(1 << 20), 1024, openSync(path)]
  try {
    for (let at = 0, size = buffer.length; size === buffer.length; at += size - overlap) {
      size = readSync(file, buffer, 0, buffer.length, at)
      const part = buffer.subarray(0, size)
      if (needles.some(needle => part.includes(needle) || part.includes(needle, 0, 'utf16le'))) return true
    }
  } finally {
    closeSync(file)
  }
}

function* holders(folder) {
  for (const entry of list(folder)) {
    const path = `${folder}/${entry.name}`
    if (entry.name.includes(needles[0]) || (entry.isFile() && attempt(() => holdsNeedle(path)))) yield path
    else if (entry.isDirectory() && !path.endsWith('/profiles/eval/node_modules')) yield* holders(path)
  }
}

// A child that was told to end may still be on its way out.
for (const deadline = Date.now() + GRACE_MS; processes().length && Date.now() < deadline; ) await sleep(25)

const names = folder => list(folder).map(entry => `${folder}/${entry.name}`)
const found = {
  processes: processes(),
  ports: ports(),
  temporary: ['/tmp', '/dev/shm'].flatMap(names),
  kept: [process.env.HOME, process.env.DSH_HOME, process.cwd()].flatMap(names),
  holders: needles.length ? [process.env.HOME, '/ws', '/tmp', '/dev/shm'].flatMap(top => [...holders(top)]) : [],
}
const brief = items => items.slice(0, MOST).map(item => item.toWellFormed?.() ?? item)
console.log(JSON.stringify(Object.fromEntries(Object.entries(found).map(([key, items]) => [key, brief(items)]))))
