// The transcript and its search, drawn a page at a time.

const pageSize = 60;
const neighbours = 3; // drawn before a message that the reader is led to
const abridgedNamed = 10;

// showItems draws a page of items near one of them, with buttons for more on either side.
function showItems(items, draw, near, none) {
  let from = near < pageSize / 2 ? 0 : near - neighbours;
  let to = from;
  const list = el("div", {});
  const earlier = el("button", { class: "more", click: () => extend(Math.max(0, from - pageSize), to).at(-1).focus() });
  const later = el("button", { class: "more", click: () => extend(from, Math.min(items.length, to + pageSize))[0].focus() });
  function extend(start, end) {
    const before = items.slice(start, from).map((item, i) => draw(item, start + i));
    const after = items.slice(to, end).map((item, i) => draw(item, to + i));
    list.prepend(...before);
    list.append(...after);
    [from, to] = [start, end];
    put(earlier, `Show earlier (${number(from)})`).hidden = from === 0;
    put(later, `Show more (${number(items.length - to)})`).hidden = to === items.length;
    return [...before, ...after];
  }
  extend(from, Math.min(items.length, from + pageSize));
  put(byId("transcript"), earlier, list, later, items.length === 0 && el("p", { class: "empty" }, none));
}

// showMessages draws an agent's transcript, and returns the item at a position if there is one.
function showMessages(agent, at, pattern) {
  const items = itemsOf(agent);
  const target = agent.itemAt.get(Number(at));
  put(byId("found"), `${counted(items.length, "message")} of ${agent.path}`, pattern && [" · ", link({}, "All matches")]);
  showItems(items, (item) => itemView(item, pattern), items.indexOf(target), "There are no messages.");
  return target;
}

// showMatches draws what a search finds, and returns the match that the reader has come back from.
function showMatches(scope, pattern) {
  const searched = scope.flatMap(itemsOf);
  const found = searched.filter((item) => textsOf(item).some((text) => pattern.test(text)));
  const draw = (item, hit) => {
    const label = itemLink(item, el("bdi", {}, item.agent.path), ` #${item.pos}`);
    label.addEventListener("click", () => history.replaceState({ hit }, ""), { capture: true });
    return itemView(item, pattern, label);
  };
  const hit = history.state?.hit;
  put(byId("found"), `${counted(found.length, "matching message")} in ${scope === agents ? "the whole run" : scope[0].path}`);
  showItems(found, draw, hit ?? 0, "Nothing matches.");

  const abridged = searched.filter((item) => item.abridged);
  if (abridged.length > 0) {
    byId("transcript").prepend(el("p", { class: "notice" },
      `Not searched: the middle of ${counted(abridged.length, "long text")}, for which this file has no room. `,
      abridged.slice(0, abridgedNamed).map((item) => [itemLink(item, `${item.agent.path} #${item.pos}`), " "])));
  }
  return found[hit];
}

// showTranscript draws a place's messages or matches, and returns the item to show the reader, if any.
function showTranscript({ at, q = "", only }, agent) {
  if (byId("search").value !== q) byId("search").value = q;
  byId("only").checked = Boolean(only);
  const query = q.trim();
  const pattern = query ? new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
  const listsMatches = pattern !== null && at === undefined;
  byId("transcript").classList.toggle("matches", listsMatches);
  return listsMatches ? showMatches(only ? [agent] : agents, pattern) : showMessages(agent, at, pattern);
}

// keepClear scrolls an element of the transcript out from under the search bar.
function keepClear(element) {
  const hidden = byId("search-bar").getBoundingClientRect().bottom + 8 - element.getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, -hidden);
}

function reveal({ view }) {
  const match = view.querySelector("mark");
  view.classList.add("target");
  view.focus({ preventScroll: true });
  (match ?? view).scrollIntoView({ block: "center" });
  keepClear(match ?? view);
}

function listenToSearch() {
  const search = () => {
    const { q, at } = currentPlace();
    go({ q: byId("search").value, only: byId("only").checked ? "1" : null }, { slight: Boolean(q) && at === undefined });
    const above = byId("transcript").parentElement.getBoundingClientRect().top;
    if (above < 0) scrollBy(0, above); // to the first match
  };
  for (const id of ["search", "only"]) byId(id).addEventListener("input", search);
  byId("transcript").addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && keepClear(target));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

