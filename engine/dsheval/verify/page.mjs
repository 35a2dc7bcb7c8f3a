// Loads one page in Chromium over the DevTools pipe, and prints what went wrong in it.
// `state` is an expression that gives {done, ready, facts}.
import { spawn } from 'node:child_process'
import { request } from 'node:http'
import { createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

const [program, url, state, gateway] = process.argv.slice(2)
const LOAD_MS = 60_000
const QUIET_MS = 300
const MOST_ERRORS = 200

// The web app trusts only its own address, so it is offered here on the same port.
const forwarder = createServer(near => {
  near.on('error', () => {})
  request({ host: '127.0.0.1', port: gateway, method: 'CONNECT', path: 'app:80' })
    .on('connect', (_response, far, head) => {
      far.on('error', () => near.destroy())
      near.write(head)
      near.pipe(far).pipe(near)
    })
    .on('error', () => near.destroy())
    .end()
})
await new Promise(listening => forwarder.listen(new URL(url).port, '127.0.0.1', listening))

// Chromium's own sandbox needs user namespaces, which the sandbox around it denies.
const flags = ['headless', 'no-sandbox', 'no-zygote', 'disable-gpu', 'no-first-run', 'no-proxy-server',
  'disable-background-networking', 'disable-component-update', 'disable-extensions', 'disable-crash-reporter',
  'remote-debugging-pipe', 'user-data-dir=/tmp/profile', 'window-size=1280,800']
const browser = spawn(program, [...flags.map(flag => `--${flag}`), 'about:blank'],
  { env: { HOME: '/tmp' }, stdio: ['ignore', 'ignore', 'inherit', 'pipe', 'pipe'] })
browser.on('exit', () => process.exit(1))

const errors = new Set()
const waiting = new Map()
const loading = new Set()
let [sent, unread, lastBusy] = [0, '', Date.now()]

function send(method, params = {}, sessionId = undefined) {
  browser.stdio[3].write(JSON.stringify({ id: ++sent, method, params, sessionId }) + '\0')
  return new Promise(answered => waiting.set(sent, answered))
}

function complain(text) {
  if (errors.size < MOST_ERRORS) errors.add(String(text).toWellFormed().slice(0, 2000).toWellFormed())
}

const listeners = {
  'Runtime.exceptionThrown': ({ exceptionDetails: { exception, text } }) =>
    complain(exception?.description ?? exception?.value ?? text),
  'Runtime.consoleAPICalled': ({ type, args }) =>
    type === 'error' && complain(args.map(arg => arg.description ?? arg.value).join(' ')),
  'Inspector.targetCrashed': () => complain('the page crashed'),
  'Network.requestWillBeSent': ({ requestId, type }) => {
    if (type === 'Script') loading.add(requestId)
    lastBusy = Date.now()
  },
  'Network.loadingFinished': ({ requestId }) => loading.delete(requestId) && (lastBusy = Date.now()),
  'Network.loadingFailed': ({ requestId }) => loading.delete(requestId),
}

browser.stdio[4].setEncoding('utf8').on('data', chunk => {
  const messages = (unread + chunk).split('\0')
  unread = messages.pop()
  for (const { id, method, params, result } of messages.map(message => JSON.parse(message))) {
    if (id) waiting.get(id)(result ?? {})
    else listeners[method]?.(params)
  }
})

const { product } = await send('Browser.getVersion')
const { targetId } = await send('Target.createTarget', { url: 'about:blank' })
const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true })
await Promise.all(['Page', 'Runtime', 'Network', 'Inspector'].map(domain => send(`${domain}.enable`, {}, sessionId)))
// With only a loopback interface Chromium calls itself offline, and the page would never connect to its server.
const online = "Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })"
await send('Page.addScriptToEvaluateOnNewDocument', { source: online }, sessionId)
await send('Page.navigate', { url }, sessionId)

const deadline = Date.now() + LOAD_MS
// A page that is stuck in a loop answers nothing.
const evaluate = async expression => (await Promise.race([
  send('Runtime.evaluate', { expression, returnByValue: true }, sessionId),
  sleep(Math.max(deadline - Date.now(), 1000), {}),
])).result?.value

let page
while (Date.now() < deadline) {
  page = await evaluate(state)
  if (!page?.done || loading.size) lastBusy = Date.now()
  else if (Date.now() - lastBusy > QUIET_MS) break
  await sleep(50)
}
const text = String(await evaluate('document.body.innerText') ?? '').slice(0, 2000).toWellFormed()
const visit = { browser: product, ready: Boolean(page?.ready), facts: page?.facts ?? [], text, errors: [...errors] }
process.stdout.write(JSON.stringify(visit), () => process.exit(0))
