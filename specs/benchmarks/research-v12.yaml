kind: Benchmark
name: research-v12
description: The five items of Deep Research V12, in our own words. Scores are not those of the source benchmarks.
protocol: research
limits: {seconds: 900, idleSeconds: 120, searches: 12, researchCalls: 40, queryUses: 2, subagents: 4, modelCalls: 200}
ranking:
  - {metric: fabricated, atMost: 0}
  - {metric: fabricated, prefer: low}
  - {metric: pass, take: mean, categories: [long-form]}
  - {metric: partial, take: mean, categories: [long-form]}
  - {metric: faithfulness, step: 0.25}
  - {metric: pass, take: mean, categories: [short-fact]}
  - {metric: recovered}
  - {metric: loss, take: mean, prefer: low}
  - {metric: seconds, prefer: low}
tasks:
  - id: R1
    category: short-fact
    origin: Our stand-in for a private item of xbench-DeepSearch; its answer is model-labelled.
    steps:
      - ask: 2020 年，伦敦金银市场协会（LBMA）黄金下午基准价的全年最高值比全年最低值高多少美元每盎司？
        expect: {answers: [592.90], retrievals: 2}
  - id: R3
    category: short-fact
    origin: Our stand-in for a private item of BrowseComp-ZH; its answer is model-labelled.
    steps:
      - ask: >-
          1937 年，中国营造学社循着一幅敦煌壁画的线索，找到了一座唐代木构大殿。同一个县里还有一座年代更早的唐代木构大殿，直到二十世纪五十年代才被确认。后者所在的寺院叫什么名字？
        expect: {answers: [南禅寺], retrievals: 2}
  - id: R6
    category: long-form
    origin: Our wording of the subject of DeepResearchEval item deepresearcheval.v1.000097.
    limits: {seconds: 2400, idleSeconds: 240, searches: 24, researchCalls: 72, queryUses: 2, subagents: 4, modelCalls: 400}
    steps:
      - ask: >-
          A community behavioural health provider is thinking of pairing measurement-based care with triage by AI.
          Advise its board. Set the costs against the gains, describe how daily work would change, and say what it takes
          to govern the data and to win clinicians over. Draw on pilots and on what clinicians say in their own forums.
          End with a staged plan for the rollout.
        expect:
          graded: true
          sources: 4
          deliverables:
            - id: cost_benefit
              about: Costs weighed against benefits.
              terms: [[cost, costs, 成本], [benefit, benefits, gain, gains, savings, 收益]]
            - id: workflow_changes
              about: How the clinical workflow changes.
              terms: [[workflow, workflows, daily work, 工作流, 流程]]
            - id: governance_acceptance
              about: Data governance, and what makes clinicians accept the change.
              terms:
                - [governance, privacy, 数据治理, 隐私]
                - [clinician, clinicians, 临床医生]
                - [accept, acceptance, adoption, buy-in, trust, 接受, 采纳]
            - id: implementation_roadmap
              about: A roadmap for the rollout, in stages.
              terms: [[roadmap, implementation plan, rollout, 实施路线图, 实施计划]]
  - id: R7
    category: long-form
    origin: Our wording of the subject of DeepResearchEval item deepresearcheval.v1.000015.
    limits: {seconds: 2400, idleSeconds: 240, searches: 24, researchCalls: 72, queryUses: 2, subagents: 4, modelCalls: 400}
    steps:
      - ask: >-
          Between January 2024 and August 2025 the United States, the European Union, Hong Kong and Singapore each moved
          on the regulation of stablecoins. What do those rules mean for a retail bank's deposit outflows, payment
          income and regulatory capital? Work through several scenarios with figures, and recommend a strategy.
        expect:
          graded: true
          sources: 4
          deliverables:
            - id: jurisdictions
              about: The rules of each of the four jurisdictions.
              terms:
                - [US, U.S., USA, United States, 美国]
                - [EU, European Union, 欧盟]
                - [Hong Kong, 香港]
                - [Singapore, 新加坡]
            - id: bank_impacts
              about: The effects on deposits, payment income and regulatory capital.
              terms: [[deposit, deposits, 存款], [payment, payments, 支付], [capital, 资本]]
            - id: scenarios
              about: Scenarios with estimates in figures.
              terms: [[scenario, scenarios, 情景], [estimate, estimates, estimated, "%", percent, 估计]]
            - id: strategy
              about: A strategy that it recommends to a retail bank.
              terms: [[strategy, strategies, strategic, recommend, recommendation, recommendations, 策略, 建议]]
  - id: R10
    derivedFrom: R6
