objective: Étudier le jardin 🌿
constraints: [Cite lines, Be brief]
facts: {season: spring}
excerpt_length: 80
process: parallel
model: {name: big, window: 64000}
fallback: spare
member_timeout: 10m
fail_fast: true
limits: {steps: 50, tokens: 100000, dollars: 2.5, time: 1h, concurrency: unlimited, depth: 2, delegations: 9}
context:
  strategy: conversation
  auto_compact: false
  compact_threshold: 0.7
  working_tokens: 9000
  recent_tokens: 2000
  window_messages: 12
  tool_result_tokens: 3000
  output_reserve: 4000
  segments: {system: 1, rules: 2, skills: 3, memory: 4, tool_schemas: 1500, tool_outputs: 6000, buffer: 7}
  summary_model: spare
  summary_timeout: 30s
  conversation_compaction: true
  conversation_analyzer_strategy: rule_based
  conversation_min_compaction_ratio: 0.4
  monitor_enabled: false
  monitor_path: unused.log
  monitor_format: json
  redact_sensitive: true
  redact_patterns: ['PLOT-\d+']
  redact_emails: true
  policy: shared
  shared_tokens: 50000
  peer_tokens: 500
members:
  - role: lister
    instructions: |
      List the plants.
      One on each line.
    rules: [Be exact]
    skills: {naming: Use the common name.}
    facts: {plot: north}
    tools: [grep]
    delegates: [helper]
    context: truncate
    timeout: unlimited
  - {role: helper, on_call: true, tools: [grep], model: spare}
  - {role: each, items_from: lister, tools: [read_file]}
  - role: beds
    items: [north, south]
    needs: [lister]
    review: {instructions: Check it., rounds: 2, tools: [read_file], model: spare}
  - role: inner
    team:
      process: sequential
      members: [{role: first}, {role: second}]
supervisor: {instructions: Sum up.}
output:
  type: object
  required: [summary]
  properties: {summary: {type: string}}
