// Where the reader is. It lives in the address, so Back, a reload and a copied link keep it.
//
//   agent  the path of the chosen agent
//   at     the position of a message of its transcript
//   q      the search; without at, its matches are listed
//   only   set if the search is of the chosen agent alone

const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const chosenAgent = () => agentAt.get(currentPlace().agent) ?? heaviest;

// addressOf returns the address of the current place with some changes. Null removes a part.
function addressOf(changes) {
  const parts = Object.entries({ ...currentPlace(), at: null, ...changes });
  return `#${new URLSearchParams(parts.filter(([, value]) => value !== null && value !== ""))}`;
}

// go moves to a place. A slight move, such as one more letter of a search, takes no step of Back.
function go(changes, { slight = false } = {}) {
  history[slight ? "replaceState" : "pushState"](null, "", addressOf(changes));
  showPlace();
}

// link leads to a place, and then calls arrived.
function link(changes, children, arrived = () => {}) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    arrived();
  };
  return el("a", { href: addressOf(changes), click }, children);
}

const itemLink = (item, ...children) => link({ agent: item.agent.path, at: item.pos }, children);

function agentLink(agent, text = agent.path) {
  return link({ agent: agent.path, q: null }, el("bdi", {}, text), () => {
    byId("agent").focus({ preventScroll: true });
    byId("agent").scrollIntoView();
  });
}


// pathLink leads to an agent, unless it never began.
const pathLink = (path) => (agentAt.has(path) ? agentLink(agentAt.get(path)) : el("bdi", {}, path));
