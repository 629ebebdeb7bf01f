// All of a model's topics at once: by distance, as a network, as a tree, and through documents and terms.

// The network's layout takes time with the cube of its nodes, and more could not be read.
const MOST_NODES = 120;
const mapHeight = () => Math.min(560, Math.max(360, innerWidth));
const firstWord = ({ name }) => name.split(", ").find((word) => word.length <= 16) ?? shortened(name, 16);
const shortTitle = (topic) => `${topic.topic_id} ${firstWord(topic)}`;

function placedTopics(model) {
  return model.main.flatMap((topic) => model.rows("places", topic).map((place) => ({ ...place, topic })));
}

function topicLabels(placed, label) {
  return {
    mode: "text",
    x: placed.map((place) => place.x),
    y: placed.map((place) => place.y),
    text: placed.map(({ topic }) => label(topic)),
    hoverinfo: "skip",
  };
}

function topicMap(model) {
  const placed = placedTopics(model);
  if (placed.length < 2) return null;
  const chart = plot("Topics as circles", mapHeight(), () => {
    const angles = Array.from({ length: 61 }, (_, i) => (i * Math.PI) / 30);
    const circles = placed.map(({ x, y, radius, topic }) => ({
      mode: "lines+markers",
      x: angles.map((angle) => x + radius * Math.cos(angle)),
      y: angles.map((angle) => y + radius * Math.sin(angle)),
      fill: "toself",
      fillcolor: faded(colourOf(topic), 0.3),
      line: { color: colourOf(topic), width: 1.5, simplify: false },
      // Unseen markers make the axes leave room for the outline.
      marker: { size: 1, opacity: 0, maxdisplayed: 1 },
      hoverinfo: "skip",
    }));
    const labels = {
      ...topicLabels(placed, (topic) => `<b>${topic.topic_id}</b>`),
      textposition: "top center",
      hoverinfo: "text",
      hovertext: placed.map(({ topic }) => topicHint(topic)),
      customdata: placed.map(({ topic }) => topicAddress(topic)),
    };
    // Apart from the ids, which then stay where there is no room for a name.
    const names = {
      ...topicLabels(placed, (topic) => plain(firstWord(topic))),
      mode: "markers+text",
      marker: { size: 5, opacity: 0 },
      textposition: "bottom center",
    };
    return { traces: [...circles, labels, names], layout: { ...plane(), hoverdistance: 60 } };
  });
  const note = "Topics that use the same words lie close together. A circle's area is its number of documents.";
  return card({ name: "map", title: "Topics by distance and size", note, rows: model.rows("places") }, chart);
}

function topicNetwork(model) {
  const topics = model.main.slice(0, MOST_NODES);
  const place = new Map(topics.map((topic, i) => [topic.topic_id, i]));
  const rows = topics.flatMap((topic) => model.rows("relations", topic).filter((row) => place.has(row.other_topic_id)).slice(0, 2));
  if (!rows.length) return null;
  const nodes = topics.map((topic) => ({
    label: shortTitle(topic),
    hint: topicHint(topic),
    size: 8 + 24 * Math.sqrt(topic.n_documents / topics[0].n_documents),
    colour: colourOf(topic),
    shape: shapeOf(topic),
    address: topicAddress(topic),
  }));
  const edges = rows.map((row) => [place.get(row.topic_id), place.get(row.other_topic_id), row.weight]);
  const which = topics.length < model.main.length ? `Each of the ${MOST_NODES} largest topics` : "Each topic";
  const note = `${which} is joined to the two that share most of its words.`;
  return card({ name: "network", title: "Topic network", note, rows }, network("Network of topics", mapHeight(), nodes, edges));
}

function hierarchy(model) {
  const topics = model.topics.filter((topic) => topic.n_documents);
  if (topics.every((topic) => topic.level === 1)) return null;
  // The innermost boxes have room for a name only as a short column.
  const column = (topic) => [topic.topic_id, ...topic.name.split(", ").slice(0, 2).map((word) => plain(shortened(word, 14)))].join("<br>");
  const label = (topic) => (model.children(topic).length ? `<b>${plain(shortened(topicTitle(topic), 32))}</b>` : column(topic));
  const chart = plot("Topics within topics", topics.length > 60 ? 720 : mapHeight(), (width) => {
    const trace = {
      type: "treemap",
      ids: ["all", ...topics.map((topic) => `t${topic.topic_id}`)],
      parents: ["", ...topics.map((topic) => (model.byId.has(topic.parent_id) ? `t${topic.parent_id}` : "all"))],
      values: [model.size, ...topics.map((topic) => topic.n_documents)],
      labels: ["All topics", ...topics.map(label)],
      hovertext: [counted(model.size, "document"), ...topics.map(topicHint)],
      texttemplate: "%{label}",
      hoverinfo: "text",
      branchvalues: "total",
      // A narrow screen shows the sub-topics only once the reader has zoomed in.
      maxdepth: width > 600 ? -1 : 2 + topics.some((topic) => topic.level === 0),
      marker: {
        colors: [theme("page"), ...topics.map((topic) => faded(colourOf(topic), topic.level ? 0.28 : 0.12))],
        line: { color: theme("card"), width: 1 },
        pad: { t: 24, l: 4, r: 4, b: 4 },
        cornerradius: 4,
      },
      textfont: { color: theme("text"), size: 12 },
      pathbar: { textfont: { color: theme("text") } },
    };
    return { traces: [trace], layout: { margin: { l: 0, r: 0, t: 24, b: 0 } } };
  });
  const branch = (topic) => el("li", {}, topicLink(topic), model.children(topic).length > 0 && el("ul", {}, model.children(topic).map(branch)));
  const list = el("ul.tree", {}, topics.filter((topic) => !model.byId.has(topic.parent_id)).map(branch));
  const note = "Groups hold topics, and topics hold sub-topics. Click a box to zoom in, and its heading to zoom out.";
  return card(
    { name: "hierarchy", title: "Hierarchy", note, rows: model.rows("topics"), wide: true },
    chart,
    el("details", {}, el("summary", {}, "Show as a list"), list),
  );
}

function dots(model, rows, label, size) {
  const topics = rows.map((row) => model.byId.get(row.topic_id));
  const colours = new Map(model.main.map((topic) => [topic, colourOf(topic)]));
  const addresses = new Map(model.main.map((topic) => [topic, topicAddress(topic)]));
  return {
    mode: "markers",
    x: rows.map((row) => row.x),
    y: rows.map((row) => row.y),
    marker: { size, opacity: 0.75, color: topics.map((topic) => colours.get(topic)), symbol: topics.map(shapeOf) },
    hoverinfo: "text",
    hovertext: rows.map((row, i) => `<b>${plain(label(row))}</b><br>${plain(topicTitle(topics[i]))}`),
    customdata: topics.map((topic) => addresses.get(topic)),
  };
}

function documentMap(model) {
  const rows = model.rows("documents");
  if (!rows.length) return null;
  const chart = plot("Documents as dots", mapHeight(), () => {
    const labels = topicLabels(placedTopics(model), (topic) => `<b>${plain(shortTitle(topic))}</b>`);
    return { traces: [dots(model, rows, (row) => `Document ${row.doc_id}`, rows.length > 400 ? 5 : 8), labels], layout: plane() };
  });
  const which = rows.length < model.size ? `A sample of ${number(rows.length)} documents. ` : "";
  const note = `${which}Each dot has the colour of its main topic, and is drawn towards the other topics that it touches on.`;
  return card({ name: "documents", title: "Documents", note, rows }, chart);
}

function termMap(model) {
  const rows = model.rows("points").toSorted((a, b) => a.rank - b.rank);
  if (!rows.length) return null;
  const chart = plot("Words as dots", mapHeight(), () => {
    const labels = { mode: "markers+text", text: rows.map((row) => plain(row.term)), textposition: "top center", textfont: { size: 11 } };
    return { traces: [{ ...dots(model, rows, (row) => row.term, 5), ...labels }], layout: plane() };
  });
  const note = "Each word lies among the topics that use it. Drag over a part to zoom in and read more words.";
  return card({ name: "terms", title: "Words", note, rows }, chart);
}

const mapsView = (model) => [topicMap, topicNetwork, hierarchy, documentMap, termMap].map((chart) => chart(model));
