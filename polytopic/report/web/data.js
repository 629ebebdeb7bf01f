// The warehouse's rows, and the one language and method that the page is showing.

const { corpus, only, tables: packed } = JSON.parse(document.getElementById("data").textContent);

/** A stored row leaves out the first values that it shares with the row before. */
function unpack({ columns, rows }) {
  let before = [];
  return rows.map((row) => {
    before = [...before.slice(0, columns.length - row.length), ...row];
    return Object.fromEntries(columns.map((name, i) => [name, before[i]]));
  });
}

const tables = Object.fromEntries(Object.entries(packed).map(([name, table]) => [name, unpack(table)]));
const [about] = tables.about;
const JOINT = "joint";

const distinct = (values) => [...new Set(values)];
const total = (rows, value = (row) => row.n_documents) => rows.reduce((sum, row) => sum + value(row), 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const bySize = (rows) => rows.toSorted((a, b) => b.n_documents - a.n_documents);
const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const languageNames = new Intl.DisplayNames("en", { type: "language" });
const languageName = (lang) => languageNames.of(lang);

/** Only none reads as 0%, and only all as 100%. */
function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share >= 0.995 && share < 1) return ">99%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

const letterSplitter = new Intl.Segmenter();

/** Cut between whole letters, so that a Devanagari syllable keeps its signs. */
function shortened(text, most) {
  const letters = Array.from(letterSplitter.segment(text), (part) => part.segment);
  return letters.length > most ? `${letters.slice(0, most - 1).join("").trimEnd()}…` : text;
}

/** The topics of one language under one method. */
class Model {
  static #made = new Map();

  static of(lang, model) {
    const key = `${lang} ${model}`;
    if (!Model.#made.has(key)) Model.#made.set(key, new Model(lang, model));
    return Model.#made.get(key);
  }

  #grouped = new Map();

  constructor(lang, model) {
    Object.assign(this, { lang, model });
    this.topics = bySize(this.rows("topics"));
    this.byId = new Map(this.topics.map((topic) => [topic.topic_id, topic]));
    this.main = this.topics.filter((topic) => topic.level === 1);
    this.size = total(this.main);
    // A joint topic has one colour in all languages.
    const peers = model === JOINT ? tables.topics.filter((t) => t.model === JOINT && t.level === 1) : this.main;
    this.mainIds = distinct(peers.map((topic) => topic.topic_id)).sort((a, b) => a - b);
  }

  /** The model's rows of a table, or those of one topic. */
  rows(table, topic) {
    if (!this.#grouped.has(table)) {
      const all = tables[table].filter((row) => row.lang === this.lang && row.model === this.model);
      this.#grouped.set(table, [all, Map.groupBy(all, (row) => row.topic_id)]);
    }
    const [all, byTopic] = this.#grouped.get(table);
    return topic ? (byTopic.get(topic.topic_id) ?? []) : all;
  }

  words(topic, n) {
    return this.rows("terms", topic).slice(0, n).map((row) => row.term);
  }

  children(topic) {
    return this.topics.filter((other) => other.parent_id === topic.topic_id);
  }

  /** The topic's ancestors from the top, and then itself. */
  path(topic) {
    const parent = this.byId.get(topic.parent_id);
    return parent ? [...this.path(parent), topic] : [topic];
  }

  /** Which colour and shape a topic has: those of its main topic. A group of topics has none, which is -1. */
  slot(topic) {
    return this.mainIds.indexOf(this.path(topic).find((above) => above.level === 1)?.topic_id);
  }
}

const modelOf = (topic) => Model.of(topic.lang, topic.model);
const methods = distinct([about.main_model, ...(about.methods ?? []), ...tables.topics.map((topic) => topic.model)]).filter((method) =>
  tables.topics.some((topic) => topic.model === method),
);

/** The languages that a method has topics in, the largest first and English before its equals. */
function languagesOf(method) {
  const languages = distinct(tables.topics.filter((topic) => topic.model === method).map((topic) => topic.lang));
  const size = (lang) => total(tables.statuses.filter((row) => row.lang === lang));
  return languages.sort((a, b) => size(b) - size(a) || (b === "en") - (a === "en"));
}

/** The URL fragment for a view of a model. It names the language and the method only where there is a choice. */
function address(model, place) {
  const fields = new URLSearchParams(place);
  if (languagesOf(model.model).length > 1) fields.set("lang", model.lang);
  if (methods.length > 1) fields.set("model", model.model);
  return `#${fields}`;
}

const topicAddress = (topic) => address(modelOf(topic), { topic: topic.topic_id });
const openTopic = (topic) => (location.hash = topicAddress(topic));
