// The transcript and its search. A transcript is parsed when it is first needed,
// and drawn a page at a time, so that a run of any size opens at once.

const pageSize = 60;
const previewLines = 6;
const previewSize = 600;

// itemsOf returns an agent's messages, each with the compaction that removed it from the prompt.
function itemsOf(agent) {
  if (!agent.items) {
    agent.items = dataOf(`transcript-${agent.index}`);
    agent.itemAt = new Map(agent.items.map((item) => [item.pos, item]));
    for (const item of agent.items) {
      item.agent = agent;
      item.body = [item.text, ...(item.calls ?? []).map((call) => `${call.name} ${call.arguments}`)].filter(Boolean).join("\n");
    }
    for (const c of agent.compactions) {
      for (const item of itemsAt(agent, c.shortened)) item.fate = `shortened after step ${c.step}`;
      for (const item of itemsAt(agent, c.removed)) item.fate = `removed after step ${c.step}`;
    }
  }
  return agent.items;
}

function itemsAt(agent, positions = []) {
  itemsOf(agent);
  return positions.map((pos) => agent.itemAt.get(pos)).filter(Boolean);
}

const titleOf = (item) => (item.kind === "reply" ? `Step ${item.step}` : item.tool || item.kind[0].toUpperCase() + item.kind.slice(1));

// marked returns text with the matches of a pattern, which has one group, highlighted.
const marked = (text, pattern) => (pattern ? text.split(pattern).map((part, i) => (i % 2 ? el("mark", {}, part) : part)) : text);

// passage shows the start of a text, or the place of the first match, and the rest on request.
function passage(text, pattern, style) {
  const match = pattern ? text.search(pattern) : 0;
  const from = match > 0 ? Math.max(text.lastIndexOf("\n", match) + 1, match - previewSize / 4) : 0;
  const preview = text.slice(from, from + previewSize).split("\n", previewLines).join("\n");
  const pre = el("pre", { class: style });
  if (preview.length >= text.trimEnd().length) return put(pre, marked(text.trimEnd(), pattern));

  let whole = true;
  const toggle = () => {
    whole = !whole;
    put(pre, whole ? marked(text, pattern) : [from > 0 && "… ", marked(preview.toWellFormed(), pattern), " …"]);
    put(button, whole ? "Show less" : `Show all ${number(text.length)} characters`).setAttribute("aria-expanded", whole);
  };
  const button = el("button", { class: "link", click: toggle });
  toggle();
  return [pre, button];
}

function itemView(item, pattern) {
  const isOutput = item.kind === "result" || item.kind === "error";
  return el("article", { class: `item ${item.kind}`, id: `at-${item.agent.index}-${item.pos}`, tabindex: -1 },
    el("header", {},
      el("b", {}, titleOf(item)),
      pattern ? el("button", { class: "link", click: () => reveal(item.agent, item.pos) }, `${item.agent.path} #${item.pos}`) : el("span", {}, `#${item.pos}`),
      item.kind === "error" && el("span", { class: "bad" }, "failed"),
      item.cut && el("span", { class: "fate" }, "only a part was sent"),
      item.fate && el("span", { class: "fate" }, item.fate)),
    el("div", {},
      item.text && passage(item.text, pattern, isOutput ? "code" : "prose"),
      (item.calls ?? []).map((call) => el("div", { class: "call" }, passage(`${call.name} ${call.arguments}`, pattern, "code")))));
}

// showItems draws a page of items that begins at one of them, with buttons for more on either side.
function showItems(items, pattern, from = 0) {
  let to = from;
  const list = el("div", {});
  const earlier = el("button", { class: "more", click: () => extend(Math.max(0, from - pageSize), to)[0].focus() });
  const later = el("button", { class: "more", click: () => extend(from, Math.min(items.length, to + pageSize))[0].focus() });
  function extend(start, end) {
    const [before, after] = [items.slice(start, from), items.slice(to, end)].map((part) => part.map((item) => itemView(item, pattern)));
    list.prepend(...before);
    list.append(...after);
    [from, to] = [start, end];
    put(earlier, `Show earlier (${number(from)})`).hidden = from === 0;
    put(later, `Show more (${number(items.length - to)})`).hidden = to === items.length;
    return [...before, ...after];
  }
  extend(from, Math.min(items.length, from + pageSize));
  put(byId("transcript"), earlier, list, later, items.length === 0 && el("p", { class: "empty" }, pattern ? "Nothing matches." : "There are no messages."));
}

// showTranscript draws the matches of the search or, without one, the chosen agent's messages around a position.
function showTranscript(pos = 0) {
  const query = byId("search").value.trim();
  if (!query) {
    const items = itemsOf(chosen);
    put(byId("found"), `${counted(items.length, "message")} of ${chosen.path}`);
    showItems(items, null, Math.max(0, items.findIndex((item) => item.pos === pos) - 3));
    return;
  }
  const pattern = new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  const everywhere = byId("everywhere").checked;
  const found = (everywhere ? agents : [chosen]).flatMap(itemsOf).filter((item) => pattern.test(item.body));
  put(byId("found"), `${counted(found.length, "matching message")} in ${everywhere ? "all agents" : chosen.path}`);
  showItems(found, pattern);
}

// reveal shows a message among its neighbours.
function reveal(agent, pos) {
  byId("search").value = "";
  if (agent !== chosen) choose(agent);
  showTranscript(pos);
  const view = byId(`at-${agent.index}-${pos}`);
  view.focus({ preventScroll: true });
  view.scrollIntoView({ block: "center" });
}

