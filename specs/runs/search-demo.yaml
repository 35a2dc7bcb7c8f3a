kind: Run
name: search-demo
description: DSH's own search against a plugin that reads the pages. It needs no key and no network.
benchmark: search-demo
plugins: [fixture-passages]
controls: [closed-book]
