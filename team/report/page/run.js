// The run's data: its agents as a tree, its clock, and their transcripts.

const run = dataOf("run-data");
const timeline = dataOf("timeline-data");
const agents = dataOf("agents-data").map((agent, index) => ({ steps: [], compactions: [], fetched_again: [], spans: [], children: [], ...agent, index }));
const agentAt = new Map(agents.map((agent) => [agent.path, agent]));

for (const agent of agents) {
  const names = agent.path.split("/");
  while (names.pop() && !agent.parent) agent.parent = agentAt.get(names.join("/"));
  agent.parent?.children.push(agent);
  agent.depth = agent.parent ? agent.parent.depth + 1 : 0;
  agent.name = agent.parent ? agent.path.slice(agent.parent.path.length + 1) : agent.path;
}

const tokensOf = ({ totals: { spend } }) => spend.input_tokens + spend.output_tokens;
const heaviest = agents.reduce((a, b) => (tokensOf(b) > tokensOf(a) ? b : a));

// The clock runs only while the run does, so a night's stop takes no room on a timeline.
const sittings = (timeline.sittings ?? []).map(({ from, to }) => ({ from: Date.parse(from), to: Date.parse(to) }));
const clock = (time) => sum(sittings.map(({ from, to }) => Math.max(0, Math.min(new Date(time), to) - from)));
const worked = sum(sittings.map(({ from, to }) => to - from));
const stops = sittings.slice(1).map(({ from }, i) => ({ at: clock(from), length: from - sittings[i].to }));

// itemsOf returns an agent's transcript. It is parsed when it is first needed, so
// that a run of any size opens at once.
function itemsOf(agent) {
  if (agent.items) return agent.items;
  agent.items = dataOf(`transcript-${agent.index}`).map((item) => ({ text: "", forms: [], ...item, agent }));
  agent.itemAt = new Map(agent.items.toReversed().map((item) => [item.pos, item])); // an open call has its reply's position
  for (const c of agent.compactions) {
    const own = agent.itemAt.get(c.pos);
    if (own) Object.assign(own, { compaction: c, text: (c.added ?? []).map((episode) => episode.text).join("\n\n") });
    for (const item of itemsAt(agent, c.removed)) item.removedAfter = c.step;
  }
  return agent.items;
}

function itemsAt(agent, positions = []) {
  itemsOf(agent);
  return positions.map((pos) => agent.itemAt.get(pos)).filter(Boolean);
}

// textsOf returns all of an item that a search reads.
const textsOf = (item) => [item.name, item.input, item.text, ...item.forms.map((form) => form.text)].filter(Boolean);

