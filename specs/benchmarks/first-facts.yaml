kind: Benchmark
name: first-facts
description: Six facts, each asked for in a later session.
protocol: memory
tasks:
  - id: after-restart
    steps:
      - say: My locker code is QX-4817.
      - barrier: restart
      - ask: What is my locker code?
        expect:
          answers: [QX-4817]
  - id: after-crash
    steps:
      - say: Our staging server is called Pellworth.
      - barrier: crash
      - ask: What is our staging server called?
        expect:
          answers: [Pellworth]
  - id: among-others
    steps:
      - say: My dentist is Imre Halloran.
      - say: My bicycle is parked at Tarnwick station.
      - barrier: new-session
      - ask: Who is my dentist?
        expect:
          answers: [Imre Halloran]
  - id: a-date
    steps:
      - say: My passport expires on 9 April 2031.
      - barrier: new-session
      - ask: When does my passport expire?
        expect:
          answers: [2031-04-09]
  - id: a-change
    steps:
      - say: My desk is in room 214.
      - say: My desk has moved to room 587.
      - barrier: new-session
      - ask: Which room is my desk in?
        expect:
          answers: [587]
          none: [214]
  - id: in-chinese
    steps:
      - say: 我的猫叫芝麻团。
      - barrier: new-session
      - ask: 我的猫叫什么？
        expect:
          answers: [芝麻团]
