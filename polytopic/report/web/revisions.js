// What became of the topics from one revision to the next.

const revisionsOf = (model) => distinct(model.rows("history").map((row) => row.revision));
const hasRevisions = (model) => revisionsOf(model).length > 1;
const pastTopic = (model, revision, id) => model.rows("history", { topic_id: id }).find((row) => row.revision === revision);

function changes(model) {
  if (!hasRevisions(model)) return null;
  const [before, now] = revisionsOf(model).slice(-2);
  const rows = model
    .rows("lineage")
    .filter((row) => row.revision === now)
    .map((row) => ({ row, topic: model.byId.get(row.topic_id), old: pastTopic(model, before, row.previous_topic_id) }))
    .filter(({ row, topic, old }) => (row.event === "ended" ? old : topic && (old || row.event === "born")));
  const level = ({ topic, old }) => (topic ?? old).level;
  const growth = ({ topic, old }) => topic.n_documents - old.n_documents;
  const events = rows.filter((change) => change.row.event !== "continued" && level(change) > 0);
  const continued = rows.filter((change) => change.row.event === "continued" && level(change) === 1);
  const resized = continued.filter(growth).sort((a, b) => Math.abs(growth(b)) - Math.abs(growth(a)));
  const cells = (change) => {
    const { row, topic, old } = change;
    const [tag, detail] = {
      born: () => ["New", counted(topic.n_documents, "document")],
      ended: () => ["Ended", `had ${counted(old.n_documents, "document")}`],
      split: () => ["Split", `from ${topicTitle(old)}`],
      merged: () => ["Merged", `took in ${topicTitle(old)}`],
      continued: () => [growth(change) > 0 ? "Grew" : "Shrank", `from ${number(old.n_documents)} to ${counted(topic.n_documents, "document")}`],
    }[row.event]();
    return [el("span.tag", {}, tag), topic ? topicLink(topic) : topicTitle(old), detail];
  };
  const list = (some) => table({ Change: "", Topic: "", "": "muted" }, some.map(cells));
  const [main, below] = [[...events.filter((change) => level(change) === 1), ...resized.slice(0, 5)], events.filter((change) => level(change) > 1)];
  const note = `${continued.length} of the ${counted(model.main.length, "topic")} continue from revision ${before}.`;
  return card(
    { name: "changes", title: "Since the last revision", note, rows: rows.map(({ row }) => row) },
    main.length > 0 && list(main),
    below.length > 0 && el("details", {}, el("summary", {}, `${counted(below.length, "change")} among the sub-topics`), list(below)),
  );
}

/** A column of topics for each revision, and ribbons between them as wide as the documents that two have in common. */
function flows(model) {
  if (!hasRevisions(model)) return null;
  const [WIDTH, LAST_LABEL, BAR, GAP] = [1270, 230, 10, 14];
  const revisions = revisionsOf(model);
  const columns = revisions.map((revision) => model.rows("history").filter((row) => row.revision === revision && row.level === 1));
  const scale = 340 / largest([1, ...columns.map((column) => total(column))]);
  const colour = ({ topic_id: id }) => (model.byId.has(id) ? tinted(model.byId.get(id)) : { style: "--topic: var(--group)" });
  // A topic stands where its source did, so that few ribbons cross.
  columns.slice(1).forEach((column, i) => {
    const sources = model.rows("lineage").filter((row) => row.revision === revisions[i + 1] && ["continued", "split"].includes(row.event));
    const sourceOf = new Map(sources.map((row) => [row.topic_id, row.previous_topic_id]));
    const places = new Map(columns[i].map((row, place) => [row.topic_id, place]));
    const place = (row) => places.get(sourceOf.get(row.topic_id)) ?? places.size;
    column.sort((a, b) => place(a) - place(b));
  });
  const nodes = columns.map((column, i) => {
    let bottom = 14;
    const place = (row) => {
      const [y, height] = [bottom + GAP, Math.max(scale * row.n_documents, 2)];
      bottom = y + height;
      return [row.topic_id, { row, x: (i * (WIDTH - LAST_LABEL)) / (columns.length - 1), y, height, entered: 0, left: 0 }];
    };
    return new Map(column.map(place));
  });
  const links = model
    .rows("lineage")
    .map((row) => ({ row, at: revisions.indexOf(row.revision) }))
    .map(({ row, at }) => ({ row, from: nodes[at - 1]?.get(row.previous_topic_id), to: nodes[at]?.get(row.topic_id) }))
    .filter(({ from, to }) => from && to);
  const ribbons = links.map(({ row, from, to }) => {
    // The overlap is Dice's, so this is about the documents in common.
    const width = Math.max(Math.min((row.overlap * (from.height + to.height)) / 2, from.height, to.height), 1.5);
    const [y1, y2] = [from.y + Math.min(from.left, from.height - width), to.y + Math.min(to.entered, to.height - width)];
    const [x1, x2, middle] = [from.x + BAR, to.x, (from.x + BAR + to.x) / 2];
    from.left += width;
    to.entered += width;
    const d = `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}v${width}C${middle} ${y2 + width} ${middle} ${y1 + width} ${x1} ${y1 + width}z`;
    return svg("path", { d, ...colour(from.row) }, svg("title", {}, `${topicTitle(from.row)} → ${topicTitle(to.row)}: ${row.event}`));
  });
  const all = nodes.flatMap((column) => [...column.values()]);
  const bars = all.map(({ row, x, y, height }) =>
    svg(
      "a",
      { href: model.byId.has(row.topic_id) && topicAddress(row), ...colour(row) },
      svg("title", {}, `${topicTitle(row)}: ${counted(row.n_documents, "document")}`),
      svg("rect", { x, y, width: BAR, height, rx: 2 }),
      svg("text", { x: x + BAR + 5, y: y + height / 2 + 4 }, shortened(topicTitle(row), 34)),
    ),
  );
  const headings = revisions.map((revision, i) => svg("text", { class: "revision", x: (i * (WIDTH - LAST_LABEL)) / (columns.length - 1), y: 14 }, `Revision ${revision}`));
  const viewBox = `0 0 ${WIDTH} ${largest(all.map((node) => node.y + node.height)) + GAP}`;
  const note = "Ribbons follow documents from one revision's topics to the next one's. A topic with no ribbon on its left is new, and one with none on its right has ended.";
  return card(
    { name: "flows", title: "Lineage", note, rows: model.rows("lineage"), wide: true },
    scrolling(svg("svg", { class: "flows", viewBox }, ribbons, bars, headings)),
  );
}
