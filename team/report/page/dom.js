// Making elements, and wording numbers. The page's scripts are joined into one module.

const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);

// fill gives an element its attributes and children. A string becomes a text node, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const put = (node, ...children) => fill(node, {}, children);

const heading = (title, hint) => el("div", { class: "heading" }, el("h2", {}, title), el("p", { class: "hint" }, hint));

// fold is a disclosure whose body is made when it is first opened.
function fold(summary, body) {
  const details = el("details", {}, el("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(body()), { once: true });
  return details;
}

const number = new Intl.NumberFormat("en").format;
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
const share = (part, whole) => `${(100 * part) / (whole || 1)}%`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

function dollars({ cost_usd: cost = 0, unpriced }) {
  if (unpriced) return "unknown";
  if (cost >= 1 || cost === 0) return `$${cost.toFixed(2)}`;
  return `$${cost.toFixed(Math.max(4, 1 - Math.floor(Math.log10(cost))))}`; // two digits of it, however small
}

const moment = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60e3) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 3600e3) return `${Math.floor(ms / 60e3)} min ${Math.floor(ms / 1000) % 60} s`;
  return `${Math.floor(ms / 3600e3)} h ${Math.floor(ms / 60e3) % 60} min`;
}

const opening = (text, size) => (text.length > size ? `${text.slice(0, size).toWellFormed()}…` : text).replace(/\s+/g, " ");

