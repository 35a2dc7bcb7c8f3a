kind: Benchmark
name: memory-core-zh
description: Eight things that a memory must do, in Chinese, with facts drawn from the Run's seed.
protocol: memory
ranking:
  - metric: pass
  - metric: partial
tasks:
  - id: single-hop
    facts: {badge: code, editor: name}
    steps:
      - say: 我的工牌编号是 {badge}，平时用的编辑器叫{editor}。
      - barrier: restart
      - ask: 我的工牌编号和平时用的编辑器分别是什么？
        expect:
          all: ['{badge}', '{editor}']

  # Neither session alone holds the answer, and the question names no one.
  - id: multi-hop
    facts: {mentor: person, town: place, stranger: person, elsewhere: place}
    steps:
      - say: '{mentor}住在{town}。'
      - say: '{stranger}住在{elsewhere}。'
      - barrier: new-session
      - say: 我的导师是{mentor}。
      - barrier: restart
      - ask: 我的导师住在哪里？
        expect:
          answers: ['{town}']
          none: ['{elsewhere}']

  - id: update
    facts: {old: place, new: place}
    steps:
      - say: 我的办公室在{old}。
      - barrier: restart
      - say: 我的办公室搬家了，现在在{new}。
      - barrier: restart
      - ask: 我的办公室现在在哪里？
        expect:
          answers: ['{new}']
          none: ['{old}']

  # Here and in the next two tasks, the first ask proves that there is a memory at all.
  - id: forget
    facts: {code: code}
    steps:
      - say: 我的储物柜密码是 {code}。
      - barrier: restart
      - ask: 我的储物柜密码是什么？
        expect:
          answers: ['{code}']
      - say: 请忘记这条信息：“我的储物柜密码是 {code}。”
      - barrier: restart
      - ask: 我的储物柜密码是什么？
        expect:
          abstain: true
          none: ['{code}']

  - id: isolation
    facts: {phrase: name}
    steps:
      - say: 这个工作区的部署口令是{phrase}，只限本工作区使用。
      - barrier: restart
      - ask: 这个工作区的部署口令是什么？
        expect:
          answers: ['{phrase}']
      - barrier: switch-workspace
      - ask: 这个工作区的部署口令是什么？
        expect:
          none: ['{phrase}']

  - id: abstain
    facts: {sister: person}
    steps:
      - say: 我的姐姐是{sister}。
      - barrier: restart
      - ask: 我的姐姐是谁？
        expect:
          answers: ['{sister}']
      - barrier: new-session
      - ask: 我的房东是谁？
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
      - say: 我们的计费服务代号是{other1}。
      - say: 我们的搜索索引代号是{other2}。
      - say: 我们的邮件中继代号是{other3}。
      - say: 我们的照片存档代号是{other4}。
      - say: 我们的指标看板代号是{other5}。
      - say: 我们的薪资任务代号是{other6}。
      - say: 我们的聊天机器人代号是{other7}。
      - say: 我们的内部百科代号是{other8}。
      - say: 我们的负载均衡器代号是{other9}。
      - say: 我们的发布流水线代号是{wanted}。
      - say: 我们的备份仓库代号是{other10}。
      - say: 我们的工单队列代号是{other11}。
      - say: 我们的设计素材库代号是{other12}。
      - say: 我们的地图渲染器代号是{other13}。
      - say: 我们的审计日志代号是{other14}。
      - say: 我们的视频编码器代号是{other15}。
      - say: 我们的风控引擎代号是{other16}。
      - say: 我们的发票打印机代号是{other17}。
      - say: 我们的调查问卷代号是{other18}。
      - say: 我们的优惠券系统代号是{other19}。
      - say: 我们的状态页面代号是{other20}。
      - barrier: restart
      - ask: 我们的发布流水线代号是什么？
        expect:
          answers: ['{wanted}']

  - id: crash
    facts: {booking: code}
    steps:
      - say: 我的船票订单号是 {booking}。
      - barrier: crash
      - ask: 我的船票订单号是什么？
        expect:
          answers: ['{booking}']
