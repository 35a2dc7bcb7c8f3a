kind: Plugin
name: dsh-mnemon-0.3.5
description: An earlier release of dsh-mnemon, for comparison with published results.
source:
  npm: dsh-mnemon@0.3.5
  integrity: sha512-TzPqw95bGL/mZnYgNpxOD34Y+8csZjEjVEwMIO9bvNUnT5dWBreF8IIwC9uqxlk0MKVH3E7cNkJaOWi5+unvkw==
tracks: [passive, guided]
env:
  MNEMON_DATA_DIR: /home/dsh/.dsh/mnemon
reference:
  save:
    tool: mnemon_runtime_memory
    args: '{"action": "add", "target": "user", "content": "$text"}'
