// The run's summary, the table of agents, and the chosen agent's context.

const run = dataOf("run-data");
const agents = dataOf("agents-data").map((agent, index) => ({ steps: [], compactions: [], ...agent, index }));
const start = Date.parse(run.started);
const since = (time) => Date.parse(time) - start;
const span = largest(agents.filter((agent) => agent.ended).map((agent) => since(agent.ended)));
const titleSize = 160;
let chosen;

const status = (of) => el("span", { class: `status ${of.status}` }, of.status);
const failure = (of) => of.error && el("div", { class: "failure" }, passage(of.error, null, "prose"));

function showSummary() {
  const { spend } = run;
  const figure = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  const task = run.task ?? "";
  const title = opening(task, titleSize);
  put(byId("summary"),
    el("p", { class: "meta" }, status(run), el("code", {}, run.run_id),
      el("span", {}, new Date(start).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }))),
    el("h1", { dir: "auto" }, title || "A team’s run"),
    failure(run),
    el("dl", { class: "figures" },
      figure("Cost", dollars(spend)),
      figure("Input tokens", short(spend.input_tokens)),
      figure("Read from cache", percent(spend.cached_tokens, spend.input_tokens)),
      figure("Output tokens", short(spend.output_tokens)),
      figure("Steps", number(sum(agents.map((agent) => agent.steps.length)))),
      figure("Compactions", number(sum(agents.map((agent) => agent.compactions.length)))),
      figure("Duration", duration(span))),
    task.length > titleSize && fold("The whole task", () => el("pre", { class: "prose" }, task)),
    run.output && fold("The answer", () => el("pre", { class: "prose" }, run.output)));
}

function timeline(agent) {
  if (!agent.started) return el("span", { class: "hint" }, agent.status);
  const [from, to] = [since(agent.started), since(agent.ended)];
  return el("div", { class: "track", role: "img", "aria-label": `${agent.status}, from ${duration(from)} to ${duration(to)}` },
    el("i", { class: `bar ${agent.status}`, style: { left: share(from, span), width: share(to - from, span) } }),
    agent.compactions.map((c) => el("i", { class: "diamond", style: { left: share(since(c.time), span) } })));
}

function showAgents() {
  const keydown = (event, agent) => {
    const next = agents[agent.index + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    choose(next);
    next.row.querySelector("button").focus();
  };
  for (const agent of agents) {
    const { spend } = agent.totals;
    const cell = (style, text) => el("td", { class: style }, agent.steps.length > 0 ? text : "–");
    agent.row = el("tr", { click: () => choose(agent), keydown: (event) => keydown(event, agent) },
      el("th", { scope: "row" }, el("button", { tabindex: -1, title: agent.path }, agent.path), agent.started && agent.status !== "done" && status(agent)),
      el("td", { class: "timeline" }, timeline(agent)),
      cell("number optional", number(agent.steps.length)),
      cell("number optional", number(peakOf(agent))),
      cell("number optional", percent(spend.cached_tokens, spend.input_tokens)),
      cell("number", run.spend.unpriced ? number(spend.input_tokens + spend.output_tokens) : dollars(spend)));
  }
  put(byId("spend-title"), run.spend.unpriced ? "Tokens" : "Cost");
  put(byId("time-axis"), el("span", {}, "Timeline"), el("span", {}, duration(span)));
  put(byId("agents"), agents.map((agent) => agent.row));
}

function messageList(agent, title, positions) {
  const entry = (item) => el("li", {}, el("button", { click: () => reveal(agent, item.pos) },
    el("span", {}, `#${item.pos}`), el("b", {}, titleOf(item)), opening(item.body, 160)));
  return positions && el("div", {}, el("h4", {}, `${title} (${positions.length})`), el("ul", { class: "messages" }, itemsAt(agent, positions).map(entry)));
}

function compactionView(agent, c, widest) {
  const notes = [c.strategy, c.reason, c.summary && "summarised", c.emergency && "emergency truncation"];
  const summary = [
    el("b", {}, `After step ${c.step}`),
    el("span", { class: "shrink", "aria-hidden": true },
      el("i", { style: { width: share(c.before, widest) } }), el("i", { style: { width: share(c.after, widest) } })),
    el("span", { class: "sizes" }, `${number(c.before)} → ${number(c.after)}`),
    el("span", { class: c.emergency ? "bad" : "hint" }, notes.filter(Boolean).join(" · ")),
  ];
  return fold(summary, () => el("div", { class: "changes" },
    messageList(agent, "Removed", c.removed),
    messageList(agent, "Shortened", c.shortened),
    messageList(agent, "Kept as they were", c.kept),
    c.added && el("div", { class: "added" }, el("h4", {}, "Added in their place"), c.added.map((episode) => el("pre", { class: "code" }, episode.text)))));
}

function showAgent(agent) {
  const { steps, compactions, ledger } = agent;
  const heading = (title, hint) => el("div", { class: "heading" }, el("h2", {}, title), el("p", { class: "hint" }, hint));
  const widest = largest(compactions.map((c) => c.before));
  put(byId("agent"),
    heading(["Context of ", el("bdi", {}, agent.path)],
      ledger && `${agent.model} · window ${number(ledger.window)} · peak ${percent(peakOf(agent), ledger.usable)} of what is usable`),
    failure(agent),
    steps.length > 0 ? contextChart(agent, (pos) => reveal(agent, pos)) : el("p", { class: "card empty" }, "No model call of its own was answered."),
    compactions.length > 0 && [
      heading("Compactions", "Open one to see what it removed and kept"),
      el("div", { class: "card compactions" }, compactions.map((c) => compactionView(agent, c, widest))),
    ],
    agent.facts && [heading("Facts", "In every prompt, verbatim"), el("ul", { class: "card remembered" }, agent.facts.map((fact) => el("li", {}, fact)))]);
}

function choose(agent) {
  for (const each of [chosen, agent].filter(Boolean)) {
    each.row.setAttribute("aria-current", each === agent);
    each.row.querySelector("button").tabIndex = each === agent ? 0 : -1;
  }
  chosen = agent;
  showAgent(agent);
  showTranscript();
}

showSummary();
showAgents();
// Begin with the agent that used most, since it has most to show.
choose(agents.reduce((a, b) => (b.totals.spend.input_tokens > a.totals.spend.input_tokens ? b : a)));
byId("agents").closest(".scroll").scrollTop = chosen.row.offsetTop - 3 * chosen.row.offsetHeight;

for (const id of ["search", "everywhere"]) byId(id).addEventListener("input", () => showTranscript());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
