// The chosen agent, as a list of panels. A panel with nothing to show returns nothing.

const itemLine = (item) => [el("span", {}, `#${item.pos}`), el("b", {}, titleOf(item)), opening(item.input ?? item.text, 160)];

function contextPanel(agent) {
  const { ledger, parent } = agent;
  const hint = [
    parent && ["within ", agentLink(parent), ledger && " · "],
    ledger && `${agent.model} · window ${number(ledger.window)} · peak ${percent(peakOf(agent), ledger.usable)} of what is usable`,
  ];
  return [
    heading(["Context of ", el("bdi", {}, agent.path)], hint),
    failure(agent),
    agent.steps.length > 0 ? contextChart(agent, (at) => go({ agent: agent.path, at })) : el("p", { class: "card empty" }, "No model call of its own was answered."),
  ];
}

function compactionView(agent, c, widest) {
  const list = (title, positions) => positions && el("div", {},
    el("h4", {}, `${title} (${positions.length})`),
    el("ul", { class: "messages" }, itemsAt(agent, positions).map((item) => el("li", {}, itemLink(item, itemLine(item))))));
  const episode = ({ before, text }) => [
    el("h4", {}, before ? `Added before #${before}` : "Added at the end"),
    el("pre", { class: "code" }, text),
  ];
  const notes = [c.why, c.strategy, c.summary && "summarised", c.emergency && "emergency truncation"];
  const summary = [
    el("b", {}, `After step ${c.step}`),
    el("span", { class: "shrink", "aria-hidden": true },
      el("i", { style: { width: share(c.before, widest) } }), el("i", { style: { width: share(c.after, widest) } })),
    el("span", { class: "sizes" }, `${number(c.before)} → ${number(c.after)}`),
    el("span", { class: c.emergency ? "bad" : "hint" }, notes.filter(Boolean).join(" · ")),
  ];
  return fold(summary, () => el("div", { class: "changes" },
    list("Removed", c.removed), list("Shortened", c.shortened), list("Kept as they were", c.kept),
    c.added && el("div", { class: "added" }, c.added.map(episode))));
}

function compactionsPanel(agent) {
  const widest = largest(agent.compactions.map((c) => c.before));
  return agent.compactions.length > 0 && [
    heading("Compactions", "Open one to see what it removed and kept"),
    el("div", { class: "card compactions" }, agent.compactions.map((c) => compactionView(agent, c, widest))),
  ];
}

function refetchesPanel(agent) {
  const to = (at, text) => link({ agent: agent.path, at }, text);
  const row = ({ step, pos, tool, of, call }) => el("li", {},
    el("p", {}, to(pos, `Step ${step}`), `, with ${tool}`), el("p", {}, to(of, `#${of}`), " ", el("code", {}, call)));
  return agent.fetched_again.length > 0 && [
    heading("Fetched again", "A compaction put these aside, and the model went back for them"),
    el("ul", { class: "card rows scroll refetches" }, agent.fetched_again.map(row)),
  ];
}

function stagesPanel(agent) {
  const stageOf = (child) => child.name.match(/^digest@(\d+)-\d+$/)?.[1];
  const row = ([stage, writers]) => el("li", {},
    el("p", {}, `Stage ${stage}`),
    el("div", {},
      el("p", {}, `${counted(writers.length, "digest")}, for ${number(sum(writers.map(tokensOf)))} tokens`),
      el("p", { class: "links" }, writers.map((writer) => agentLink(writer, writer.name)))));
  const stages = [...Map.groupBy(agent.children.filter(stageOf), stageOf)];
  return stages.length > 0 && [
    heading("Inputs condensed in stages", "They did not fit together, so it read the digests of the last stage"),
    el("ul", { class: "card rows scroll stages" }, stages.map(row)),
  ];
}

function peersPanel(agent) {
  if (!agent.model || agents.length === 1) return null;
  const row = (item) => el("li", {},
    el("p", {}, itemLink(item, titleOf(item)), ` before step ${item.step + 1}`),
    el("div", {}, passage(item.forms.find((form) => form.from === item.step + 1)?.text ?? item.text, null, "prose")));
  const rows = itemsOf(agent).filter((item) => kinds[item.kind].fromPeers).map(row);
  return [
    heading("What it saw of its peers", "Besides its task and the results of its calls"),
    rows.length > 0 ? el("ul", { class: "card rows scroll seen" }, rows) : el("p", { class: "card empty" }, "No input, excerpt or shared fact."),
  ];
}

const factsPanel = ({ facts }) =>
  facts && [heading("Facts", "In every prompt, verbatim"), el("ul", { class: "card remembered" }, facts.map((fact) => el("li", {}, fact)))];

const panels = [contextPanel, compactionsPanel, refetchesPanel, stagesPanel, peersPanel, factsPanel];

const showAgent = (agent) => put(byId("agent"), panels.map((panel) => panel(agent)));

