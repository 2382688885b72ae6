// The table of agents, with their timeline.

// spansOf returns when an agent worked. One that only joins the work of others has theirs.
const spansOf = (agent) => (agent.model ? agent.spans : agent.children.flatMap(spansOf));

function track(agent) {
  const spans = spansOf(agent).map(({ from, to }) => ({ from: clock(from), length: clock(to) - clock(from) }));
  if (spans.length === 0) return null;
  const label = agent.model ? `worked for ${duration(sum(spans.map((span) => span.length)))}` : "the work of those below";
  const mark = (style, at, title) => el("i", { class: style, title, style: { left: share(at, worked) } });
  return el("div", { class: agent.model ? "track" : "track joint", role: "img", "aria-label": label, title: label },
    spans.map(({ from, length }) => el("i", { class: `bar ${agent.status}`, style: { left: share(from, worked), width: share(length, worked) } })),
    stops.map((stop) => mark("stop", stop.at, `stopped for ${duration(stop.length)}`)),
    agent.compactions.map((c) => mark("diamond", clock(c.time), c.why)));
}

function agentRow(agent) {
  const { spend } = agent.totals;
  const choose = (next, slight) => go({ agent: next.path }, { slight });
  const keydown = (event) => {
    const next = agents[agent.index + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    choose(next, true);
    next.row.querySelector("button").focus();
  };
  const cell = (style, text) => el("td", { class: `number ${style}` }, tokensOf(agent) > 0 ? text : "–");
  return el("tr", { click: () => choose(agent, agent === chosenAgent()), keydown },
    el("th", { scope: "row" },
      el("button", { tabindex: -1, title: agent.path, "aria-label": agent.path, style: { marginLeft: `${Math.min(agent.depth, 4)}em` } }, agent.name),
      agent.status !== "done" && status(agent)),
    el("td", { class: "timeline" }, track(agent)),
    cell("optional", number(agent.steps.length)),
    cell("optional", number(peakOf(agent))),
    cell("optional", percent(spend.cached_tokens, spend.input_tokens)),
    cell(agent === heaviest && agents.length > 1 ? "tokens most" : "tokens", number(tokensOf(agent))),
    cell("cost", dollars(spend)));
}

function showAgents() {
  for (const agent of agents) agent.row = agentRow(agent);
  const all = sum(agents.map(tokensOf));
  const key = (style, text) => el("span", {}, el("i", { class: style }), text);
  put(byId("agents-hint"),
    agents.length > 1 && all > 0 && el("span", {}, agentLink(heaviest), ` used the most tokens, ${percent(tokensOf(heaviest), all)}`),
    agents.some((agent) => agent.compactions.length > 0) && key("diamond", "a compaction"),
    stops.length > 0 && key("stop", "a stop, not drawn to scale"));
  put(byId("time-axis"), el("span", {}, "Timeline"), el("span", {}, duration(worked)));
  put(byId("agents"), agents.map((agent) => agent.row));
}

function markChosen(agent, previous) {
  for (const each of [previous, agent].filter(Boolean)) {
    each.row.setAttribute("aria-current", each === agent);
    each.row.querySelector("button").tabIndex = each === agent ? 0 : -1;
  }
  const box = agent.row.closest(".scroll");
  const top = agent.row.offsetTop - box.scrollTop;
  if (top < agent.row.offsetHeight || top > box.clientHeight - agent.row.offsetHeight) box.scrollTop = agent.row.offsetTop - box.clientHeight / 2;
}

