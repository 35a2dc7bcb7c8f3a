kind: Run
name: research-demo
description: A plugin that follows links, and one that is never called. It needs no key and no network.
benchmark: research-demo
plugins: [fixture-link-reader, fixture-idle]
