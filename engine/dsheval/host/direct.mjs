// For boots in which tools are called with no model. DSH takes approval requests only inside a turn, and there is none.
export const name = 'dsheval-direct'

export function apply(ctx) {
  console.log(`\ndsheval node: ${process.versions.node}`)
  ctx.inject(['approval'], ({ approval }) => {
    Object.getPrototypeOf(approval).request = async () => 'allowed-once'
  })
}
