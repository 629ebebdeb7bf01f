// The view of one topic.

function topicHeading(model, topic) {
  const above = model.path(topic).slice(0, -1);
  const coherence = model.rows("metrics", topic).find((row) => row.metric === "npmi");
  const kind = ["Group", "Topic"][topic.level] ?? "Sub-topic";
  return el(
    "section.heading.wide",
    tinted(topic),
    el("p.path", {}, `${kind} ${topic.topic_id}`, above.toReversed().map((parent) => [el("span", {}, "in"), topicLink(parent)])),
    el("h2", { lang: model.lang }, topic.name),
    el("ul.chips", { lang: model.lang, "aria-label": "Top words" }, model.words(topic, 10).map((word) => el("li", {}, word))),
    figures([
      ["Documents", number(topic.n_documents)],
      ["Share", percent(topic.n_documents / model.size)],
      coherence && [el("abbr", { title: "NPMI: how much more often than by chance the top words share a document, from −1 to 1" }, "Coherence"), coherence.value.toFixed(2)],
    ]),
  );
}

function spread(model, topic) {
  const rows = model.rows("spread", topic);
  if (!rows.length) return null;
  const parts = [...Map.groupBy(rows, (row) => row.field)].map(([field, values]) => {
    const rest = topic.n_documents - total(values);
    const shown = rest > 0 ? [...values, { value: el("span.muted", {}, "Other or none"), n_documents: rest }] : values;
    const cells = shown.map(({ value, n_documents: n }) => [value, bar(n / topic.n_documents, tinted(topic)), number(n), percent(n / topic.n_documents)]);
    return table({ [`By ${field}`]: "", "": "track short", Documents: "number", Share: "number muted" }, cells);
  });
  return card({ name: "spread", title: "Spread", note: "How the topic's documents divide over the input's columns.", rows }, parts);
}

function subtopics(model, topic) {
  const rows = model.children(topic);
  if (!rows.length) return null;
  const cells = rows.map((child) => [topicLink(child), bar(child.n_documents / (rows[0].n_documents || 1), tinted(child)), number(child.n_documents)]);
  const title = topic.level ? "Sub-topics" : "Topics in this group";
  return card({ name: "subtopics", title, rows }, table({ Topic: "", "": "track short", Documents: "number" }, cells));
}

function neighbours(model, topic) {
  const rows = model.rows("relations", topic).filter((row) => model.byId.has(row.other_topic_id));
  if (!rows.length) return null;
  const cells = rows.map(({ other_topic_id: id, weight }) => [topicLink(model.byId.get(id)), bar(weight, tinted(model.byId.get(id))), weight.toFixed(2)]);
  const note = "The topics whose words are most like this one's, from 0 to 1.";
  return card({ name: "neighbours", title: "Neighbours", note, rows }, table({ Topic: "", "": "track short", Similarity: "number" }, cells));
}

/** The main topics, with the open one's sub-topics under it. */
function topicList(model, topic) {
  const path = model.path(topic);
  const branch = (item) =>
    el(
      "li",
      {},
      topicLink(item, { "aria-current": item === topic && "page", title: item.name }),
      path.includes(item) && el("ul", {}, model.children(item).map(branch)),
    );
  return el("nav.side", { "aria-label": "Topics" }, el("ul.tree", {}, model.main.map(branch)));
}

function topicView(model, topic) {
  const parts = [topicHeading, relevantWords, wordCloud, topicRules, typicalDocuments, subtopics, wordGraph, topicTrend, spread, neighbours, counterparts];
  return el("div.beside.wide", {}, topicList(model, topic), el("div.cards", {}, parts.map((part) => part(model, topic))));
}
