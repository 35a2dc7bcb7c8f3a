kind: Benchmark
name: first-facts
description: Three facts, each asked for in a later session.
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
