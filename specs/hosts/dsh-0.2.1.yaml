kind: Host
name: dsh-0.2.1
description: DeepSeek Harness 0.2.1, as its makers build it.
version: 0.2.1rc2
