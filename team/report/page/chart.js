// An agent's prompts, step by step: stacked by segment, with the cache hits below.

const segments = [
  { name: "Tool schemas", style: "schemas", of: (used) => used.tool_schemas },
  { name: "Instructions", style: "instructions", of: (used) => used.system + used.rules + used.skills },
  { name: "Facts", style: "facts", of: (used) => used.memory },
  { name: "History", style: "history", of: (used) => used.history },
  { name: "Tool outputs", style: "outputs", of: (used) => used.tool_outputs },
];

const promptSize = (step) => sum(segments.map((segment) => segment.of(step.used)));
const peakOf = (agent) => largest(agent.steps.map(promptSize));

// ticks returns round numbers up to a limit, about so many of them.
function ticks(limit, wanted) {
  const power = 10 ** Math.floor(Math.log10(Math.max(limit / wanted, 1)));
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= limit / wanted);
  return Array.from({ length: Math.floor(limit / gap) }, (_, i) => (i + 1) * gap);
}

// columns draws one column a step, from low(i) to high(i), as a single path.
function columns(count, style, low, high) {
  const gap = count > 120 ? 0 : 0.07;
  let d = "";
  for (let i = 0; i < count; i++) d += `M${i + gap} ${-low(i)}H${i + 1 - gap}V${-high(i)}H${i + gap}z`;
  return svg("path", { class: style, d });
}

const canvas = (width, height, shapes) =>
  svg("svg", { viewBox: `0 ${-height} ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": true }, shapes);

function stackedPlot(agent, width) {
  const { steps, ledger } = agent;
  const peak = peakOf(agent);
  // A limit far above every prompt would flatten them.
  const showLimit = ledger.usable < 2 * peak;
  const height = 1.1 * Math.max(peak, showLimit ? ledger.usable : 1);
  const below = (i, layer) => sum(segments.slice(0, layer).map((segment) => segment.of(steps[i].used)));
  return el("div", { class: "plot" },
    ticks(height, 5).map((tokens) => el("div", { class: "rule", style: { bottom: share(tokens, height) } }, el("span", {}, short(tokens)))),
    canvas(width, height, segments.map((segment, layer) => columns(steps.length, segment.style, (i) => below(i, layer), (i) => below(i, layer + 1)))),
    showLimit && el("div", { class: "rule limit", style: { bottom: share(ledger.usable, height) } }, el("span", {}, `${number(ledger.usable)} usable`)),
    agent.compactions.map((c) => el("i", { class: c.emergency ? "cut emergency" : "cut", style: { left: share(c.step, width) } })));
}

function cachePlot({ steps }, width) {
  const hit = (i) => steps[i].spend.cached_tokens / (steps[i].spend.input_tokens || 1);
  return el("div", { class: "cache" }, el("span", {}, "cache"),
    canvas(width, 1, [columns(steps.length, "miss", hit, () => 1), columns(steps.length, "hit", () => 0, hit)]));
}

function readout(agent, at) {
  const step = agent.steps[at];
  const row = (style, name, value) => el("div", {}, el("dt", {}, el("i", { class: `swatch ${style}` }), name), el("dd", {}, value));
  return [
    el("h3", {}, `Step ${at + 1}`, el("span", {}, `${number(promptSize(step))} tokens`)),
    el("dl", {}, segments.toReversed().map((segment) => row(segment.style, segment.name, number(segment.of(step.used))))),
    el("dl", {},
      row("hit", "Read from cache", percent(step.spend.cached_tokens, step.spend.input_tokens)),
      row("", "Output tokens", number(step.spend.output_tokens)),
      row("", "Cost", dollars(step.spend))),
  ];
}

// contextChart is a slider over the steps. It calls open with the position of a chosen step's reply.
function contextChart(agent, open) {
  const count = agent.steps.length;
  const width = Math.max(count, 12);
  const cursor = el("i", { class: "cursor", style: { width: share(1, width) } });
  const legend = el("div", { class: "readout" });
  let at;

  const moveTo = (step) => {
    at = Math.max(0, Math.min(step, count - 1));
    cursor.style.left = share(at, width);
    chart.setAttribute("aria-valuenow", at + 1);
    chart.setAttribute("aria-valuetext", `Step ${at + 1}: ${number(promptSize(agent.steps[at]))} tokens`);
    put(legend, readout(agent, at));
  };
  const point = (event) => {
    const box = chart.getBoundingClientRect();
    moveTo(Math.floor(((event.clientX - box.left) / box.width) * width));
  };
  const keydown = (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, PageDown: at - 10, PageUp: at + 10, Home: 0, End: count }[event.key];
    if (to !== undefined) moveTo(to);
    else if (event.key === "Enter") open(agent.steps[at].pos);
    else return;
    event.preventDefault();
  };
  const click = (event) => {
    point(event);
    open(agent.steps[at].pos);
  };

  const chart = el("div",
    { class: "chart", role: "slider", tabindex: 0, "aria-label": "Step", "aria-valuemin": 1, "aria-valuemax": count, pointermove: point, keydown, click },
    cursor, stackedPlot(agent, width), cachePlot(agent, width),
    el("div", { class: "steps" }, el("b", {}, "step"), ticks(count, 8).map((step) => el("span", { style: { left: share(step - 0.5, width) } }, `${step}`))));
  moveTo(agent.steps.map(promptSize).indexOf(peakOf(agent)));
  return el("div", { class: "card context" }, chart, legend);
}

