kind: Host
name: dsh-0.1.5
description: DeepSeek Harness 0.1.5, as its makers build it.
version: 0.1.5rc1
