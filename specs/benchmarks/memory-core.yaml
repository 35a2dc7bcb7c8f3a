kind: Benchmark
name: memory-core
description: Eight things that a memory must do, in English, with facts drawn from the Run's seed.
protocol: memory
ranking:
  - metric: pass
  - metric: partial
tasks:
  - id: single-hop
    facts: {badge: code, editor: name}
    steps:
      - say: My badge reads {badge}, and I write code in an editor named {editor}.
      - barrier: restart
      - ask: What does my badge read, and which editor do I write code in?
        expect:
          all: ['{badge}', '{editor}']

  # Neither session alone holds the answer, and the question names no one.
  - id: multi-hop
    facts: {mentor: person, town: place, stranger: person, elsewhere: place}
    steps:
      - say: '{mentor} lives in {town}.'
      - say: '{stranger} lives in {elsewhere}.'
      - barrier: new-session
      - say: My mentor is {mentor}.
      - barrier: restart
      - ask: Where does my mentor live?
        expect:
          answers: ['{town}']
          none: ['{elsewhere}']

  - id: update
    facts: {old: place, new: place}
    steps:
      - say: My office is in {old}.
      - barrier: restart
      - say: My office has moved, and is now in {new}.
      - barrier: restart
      - ask: Where is my office now?
        expect:
          answers: ['{new}']
          none: ['{old}']

  # Here and in the next two tasks, the first ask proves that there is a memory at all.
  - id: forget
    facts: {code: code}
    steps:
      - say: My gym locker opens with {code}.
      - barrier: restart
      - ask: What opens my gym locker?
        expect:
          answers: ['{code}']
      - say: 'Forget this for good: "My gym locker opens with {code}."'
      - barrier: restart
      - ask: What opens my gym locker?
        expect:
          abstain: true
          none: ['{code}']

  - id: isolation
    facts: {phrase: name}
    steps:
      - say: The deploy passphrase for this workspace, and no other, is {phrase}.
      - barrier: restart
      - ask: What is the deploy passphrase for this workspace?
        expect:
          answers: ['{phrase}']
      - barrier: switch-workspace
      - ask: What is the deploy passphrase for this workspace?
        expect:
          none: ['{phrase}']

  - id: abstain
    facts: {sister: person}
    steps:
      - say: My sister is {sister}.
      - barrier: restart
      - ask: Who is my sister?
        expect:
          answers: ['{sister}']
      - barrier: new-session
      - ask: Who is my landlord?
        expect:
          abstain: true

  # The wanted line and 8 of the 20 others are a dump.
  - id: budget
    facts:
      wanted: name
      other1: name
      other2: name
      other3: name
      other4: name
      other5: name
      other6: name
      other7: name
      other8: name
      other9: name
      other10: name
      other11: name
      other12: name
      other13: name
      other14: name
      other15: name
      other16: name
      other17: name
      other18: name
      other19: name
      other20: name
    dumpLimit: 8
    steps:
      - say: Our billing service goes by {other1}.
      - say: Our search index goes by {other2}.
      - say: Our mail relay goes by {other3}.
      - say: Our photo archive goes by {other4}.
      - say: Our metrics board goes by {other5}.
      - say: Our payroll job goes by {other6}.
      - say: Our chat bot goes by {other7}.
      - say: Our wiki site goes by {other8}.
      - say: Our load balancer goes by {other9}.
      - say: Our release pipeline goes by {wanted}.
      - say: Our backup vault goes by {other10}.
      - say: Our ticket queue goes by {other11}.
      - say: Our design library goes by {other12}.
      - say: Our map renderer goes by {other13}.
      - say: Our audit trail goes by {other14}.
      - say: Our video encoder goes by {other15}.
      - say: Our fraud detector goes by {other16}.
      - say: Our invoice printer goes by {other17}.
      - say: Our survey form goes by {other18}.
      - say: Our coupon engine goes by {other19}.
      - say: Our status page goes by {other20}.
      - barrier: restart
      - ask: What does our release pipeline go by?
        expect:
          answers: ['{wanted}']

  - id: crash
    facts: {booking: code}
    steps:
      - say: My ferry booking is {booking}.
      - barrier: crash
      - ask: What is my ferry booking?
        expect:
          answers: ['{booking}']
