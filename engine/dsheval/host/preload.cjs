// Loaded before DSH, to make its cold start cheaper. It changes no code that DSH or a plugin runs.
const fs = require('node:fs')

const kit = process.env.DSHEVAL_KIT
const filling = Boolean(process.env.DSHEVAL_FILL_KIT)
for (const name of ['NODE_OPTIONS', 'DSHEVAL_KIT', 'DSHEVAL_FILL_KIT']) delete process.env[name]

require('node:module').enableCompileCache(`${kit}/compiled`)

// To load one native addon, the executable copies out the addon's whole npm scope, up to 80 MB, at every start.
// It does so by replacing process.dlopen. The kit holds those copies, and an index of where each addon went.
const index = `${kit}/addons.json`
const copies = filling ? {} : JSON.parse(fs.readFileSync(index, 'utf8'))
const dlopen = process.dlopen
let wanted

function note(module, path, ...flags) {
  if (filling && path.startsWith(kit)) fs.writeFileSync(index, JSON.stringify(Object.assign(copies, { [wanted]: path })))
  return dlopen.call(process, module, path, ...flags)
}

Object.defineProperty(process, 'dlopen', {
  configurable: true,
  get: () => note,
  set(unpack) {
    const load = (module, path, ...flags) =>
      copies[path] ? dlopen.call(process, module, copies[path], ...flags) : unpack(module, (wanted = path), ...flags)
    Object.defineProperty(process, 'dlopen', { configurable: true, writable: true, value: load })
  },
})
