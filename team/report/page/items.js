// One row of a transcript, by its kind.

const previewLines = 6;
const previewSize = 600;

// marked returns text with the matches of a pattern, which has one group, highlighted.
const marked = (text, pattern) => (pattern ? text.split(pattern).map((part, i) => (i % 2 ? el("mark", {}, part) : part)) : text);

// passage shows the start of a text, or the place of the first match, and the rest on request.
function passage(text, pattern, style) {
  const pre = el("pre", { class: style });
  const previewAt = (from) => text.slice(from, from + previewSize).split("\n", previewLines).join("\n");
  if (previewAt(0).length >= text.trimEnd().length) return put(pre, marked(text.trimEnd(), pattern));
  const match = pattern ? text.search(pattern) : 0;
  const from = match > 0 ? Math.max(text.lastIndexOf("\n", match) + 1, match - previewSize / 4) : 0;
  const preview = previewAt(from);
  const goesOn = from + preview.length < text.trimEnd().length;

  let whole = true;
  const toggle = () => {
    whole = !whole;
    put(pre, whole ? marked(text, pattern) : [from > 0 && "… ", marked(preview.trimEnd().toWellFormed(), pattern), goesOn && " …"]);
    put(button, whole ? "Show less" : `Show all ${number(text.length)} characters`).setAttribute("aria-expanded", whole);
  };
  const button = el("button", { class: "link", click: toggle });
  toggle();
  return [pre, button];
}

const words = (item, pattern) => item.text && passage(item.text, pattern, "prose");

function replyBody(item, pattern) {
  const step = item.agent.steps[item.step - 1]; // a live run may have gone on since its steps were read
  const figures = step && `${number(step.spend.input_tokens)} tokens in, ${number(step.spend.output_tokens)} out${step.spend.unpriced ? "" : `, ${dollars(step.spend)}`}`;
  return [el("p", { class: "hint" }, figures), words(item, pattern)];
}

const outcomeOf = (item, pattern, style) =>
  item.open ? el("p", { class: "hint" }, "No result was logged.") : el("div", { class: "output" }, passage(item.text, pattern, style));

const callBody = (item, pattern) => [el("div", { class: "input" }, passage(item.input, pattern, "code")), outcomeOf(item, pattern, "code")];
const briefBody = (item, pattern) => [el("div", { class: "input" }, passage(item.input, pattern, "prose")), outcomeOf(item, pattern, "prose")];

const compactionBody = ({ compaction: c, text }, pattern) => [
  c && el("p", { class: "hint" }, `${number(c.before)} → ${number(c.after)} tokens: ${c.why}`),
  text && el("div", { class: "output" }, passage(text, pattern, "code")),
];

// Each kind has a title, and a body if that is more than its words. Those that came
// from other agents are marked fromPeers.
const kinds = {
  instructions: { title: () => "Instructions" },
  task: { title: () => "Task" },
  user: { title: () => "User" },
  note: { title: () => "Note" },
  fact: { title: () => "Fact" },
  inputs: { title: () => "Inputs", fromPeers: true },
  peers: { title: () => "Excerpts", fromPeers: true },
  shared: { title: () => "Shared fact", fromPeers: true },
  reply: { title: (item) => `Step ${item.step}`, body: replyBody },
  call: { title: (item) => item.name, body: callBody },
  brief: { title: (item) => `Brief to ${item.name}`, body: briefBody },
  summary: { title: () => "Summary" },
  compaction: { title: () => "Compaction", body: compactionBody },
  joined: { title: () => "Joint result" },
  step: { title: () => "Result of a Go function" },
  omitted: { title: () => "Left out" },
  failed: { title: () => "Failed" },
  stopped: { title: () => "Stopped" },
};

const titleOf = (item) => kinds[item.kind].title(item);

// formView shows what the model saw in the place of a message. A short form, or one with a match, is open.
function formView(form, pattern) {
  return el("details", { class: "form", ...((form.text.length <= previewSize || pattern?.test(form.text)) && { open: "" }) },
    el("summary", {}, `What the model saw from step ${form.from} on`),
    passage(form.text, pattern, "code"));
}

// itemView draws an item. Its label follows its title, and is its position unless another is given.
function itemView(item, pattern, label = el("span", {}, `#${item.pos}`)) {
  const remark = (...children) => el("span", { class: "remark" }, children);
  const started = (item.agents ?? []).map((path) => agentAt.get(path));
  item.view = el("article", { class: `item ${item.kind}`, tabindex: -1 },
    el("header", {},
      el("b", {}, marked(titleOf(item), item.name && pattern)),
      label,
      item.failed && el("span", { class: "bad" }, "failed"),
      started.map((agent) => remark(agentLink(agent, agent.name))),
      itemsAt(item.agent, item.again).map((first) => remark("fetches ", itemLink(first, `#${first.pos}`), " again")),
      item.removedAfter !== undefined && remark(`removed after step ${item.removedAfter}`)),
    el("div", {}, (kinds[item.kind].body ?? words)(item, pattern), item.forms.map((form) => formView(form, pattern))));
  return item.view;
}

