// The page's building blocks. Strings only ever become text nodes and attribute values, never markup.

const COLOURS = 20;
const SHAPES = ["circle", "square", "diamond"];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** Make an element from "tag.class.class". Children that are false, null or empty are left out. */
function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  if (classes.length) node.classList.add(...classes);
  return node;
}

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function colourName(topic) {
  const slot = modelOf(topic).slot(topic);
  return slot < 0 ? "group" : `topic-${slot % COLOURS}`;
}

/** Few readers can tell more than ten colours apart, so each ten topics have another shape. */
const shapeOf = (topic) => SHAPES[Math.floor(Math.max(modelOf(topic).slot(topic), 0) / 10) % SHAPES.length];
const tinted = (topic) => ({ style: `--topic: var(--${colourName(topic)})` });
const topicTitle = (topic) => `${topic.topic_id} · ${topic.name}`;

function topicLink(topic, attributes = {}) {
  return el(
    "a.topic",
    { href: topicAddress(topic), ...tinted(topic), ...attributes },
    el(`span.swatch.${shapeOf(topic)}`),
    el("span.id", {}, topic.topic_id),
    " ",
    el("span.name", { lang: topic.lang }, topic.name),
  );
}

/** A bar that fills `share` of its track, over a paler one that fills `behind`. */
function bar(share, attributes = {}, behind = 0) {
  const part = (name, width) => el(`span.${name}`, { style: `width: ${100 * width}%` });
  return el("span.bar", { "aria-hidden": "true", ...attributes }, behind > 0 && part("behind", behind), part("filled", share));
}

/** `columns` maps each heading to its class, and a row is a list of cells. */
function table(columns, rows) {
  const classes = Object.values(columns);
  const headings = Object.keys(columns).map((name, i) => el("th", { scope: "col", class: classes[i] }, name));
  const body = rows.map((row) => el("tr", {}, row.map((cell, i) => el("td", { class: classes[i] }, cell))));
  return el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, body));
}

const scrolling = (content) => el("div.scrolling", { tabindex: 0 }, content);

/** A spreadsheet would run a text that starts like a formula, so such a text gets an apostrophe. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?=[\t\r]|\s*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;
}

function download(name, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Without the byte-order mark, Excel misreads accents and Devanagari.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  el("a", { href, download: `${corpus}-${name}.csv` }).click();
  URL.revokeObjectURL(href);
}

/** A titled section, with a sentence on how to read it and its `rows` to download. */
function card({ name, title, note, rows, wide }, ...content) {
  const save = { onclick: () => download(name, rows), "aria-label": `Download as CSV: ${title}` };
  return el(
    wide ? "section.card.wide" : "section.card",
    { id: name },
    el("header", {}, el("h2", {}, title), rows?.length > 0 && el("button.csv", save, "CSV ↓")),
    note && el("p.note", {}, note),
    content,
  );
}

const figures = (pairs) =>
  el("dl.figures", {}, pairs.filter(Boolean).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));

/** Buttons of which one is pressed. */
function choices(names, choose) {
  const buttons = names.map((name, i) =>
    el("button", {
      "aria-pressed": String(i === 0),
      onclick() {
        buttons.forEach((button) => button.setAttribute("aria-pressed", button === this));
        choose(name);
      },
    }, name),
  );
  return el("div.choices", {}, buttons);
}
