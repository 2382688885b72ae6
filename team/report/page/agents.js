// The table of agents, with their timeline.

// spansOf returns when an agent worked. One that only joins the work of others has theirs.
const spansOf = (agent) => (agent.model ? agent.spans : agent.children.flatMap(spansOf));

const spendsOf = (agent) => [agent.totals.spend, ...agent.children.flatMap(spendsOf)];

// jointSpend adds up those below an agent that only joins their work.
function jointSpend(agent) {
  const spends = spendsOf(agent);
  const total = (field) => sum(spends.map((spend) => spend[field] ?? 0));
  const fields = ["input_tokens", "cached_tokens", "output_tokens", "cost_usd", "unpriced"];
  return Object.fromEntries(fields.map((field) => [field, total(field)]));
}

function track(agent) {
  const spans = spansOf(agent).map(({ from, to }) => ({ from: clock(from), length: clock(to) - clock(from) }));
  if (spans.length === 0) return null;
  const label = agent.model ? `worked for ${duration(sum(spans.map((span) => span.length)))}` : "the work of those below";
  const mark = (style, at, title) => el("i", { class: style, title, style: { left: share(at, worked) } });
  return el("div", { class: "track", role: "img", "aria-label": label, title: label },
    spans.map(({ from, length }) => el("i", { class: `bar ${agent.status}`, style: { left: share(from, worked), width: share(length, worked) } })),
    !agent.parent && stops.map((stop) => mark("stop", stop.at, `stopped for ${duration(stop.length)}`)),
    agent.compactions.map((c) => mark("diamond", clock(c.time), c.why)));
}

function agentRow(agent) {
  const spend = agent.model ? agent.totals.spend : jointSpend(agent);
  const tokens = spend.input_tokens + spend.output_tokens;
  const choose = (next, slight) => go({ agent: next.path }, { slight });
  const keydown = (event) => {
    const next = agents[agent.index + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    choose(next, true);
    next.row.querySelector("button").focus();
  };
  const cell = (style, text) => el("td", { class: `number ${style}` }, tokens > 0 && text ? text : "–");
  return el("tr", { class: agent.model ? "" : "joint", click: () => choose(agent, agent === chosenAgent()), keydown },
    el("th", { scope: "row" },
      el("button", { tabindex: -1, title: agent.path, "aria-label": agent.path, style: { marginLeft: `${Math.min(agent.depth, 4)}em` } },
        agent.parent && /^\d+$/.test(agent.name) ? `item ${agent.name}` : agent.name),
      agent.status !== "done" && status(agent)),
    el("td", { class: "timeline" }, track(agent)),
    cell("optional", agent.model && number(agent.steps.length)),
    cell("optional", agent.model && number(peakOf(agent))),
    cell("optional", percent(spend.cached_tokens, spend.input_tokens)),
    cell(agent === heaviest && agents.length > 1 ? "tokens most" : "tokens", number(tokens)),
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

