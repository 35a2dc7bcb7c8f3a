// DSH 0.2.1's executable holds this package only where its workspace controller cannot find it, and without that
// controller the web UI never starts. Node looks in /node_modules last, so a DSH that has it in place never gets here.
export * from '/snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai/dsh-host-directory-picker-browse/node_modules/@deepseek-ai/dsh-host-directory-picker/lib/index.js'
