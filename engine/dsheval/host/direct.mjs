// For boots in which tools are called with no model. DSH takes approval requests only inside a turn, which may not be open.
export const name = 'dsheval-direct'

export function apply(ctx) {
  console.log(`\ndsheval node: ${process.versions.node}`)
  ctx.inject(['approval'], ({ approval }) => {
    Object.getPrototypeOf(approval).request = async () => 'allowed-once'
  })
}
