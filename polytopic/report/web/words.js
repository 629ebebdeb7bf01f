// A topic's words: by relevance, as a graph, and in its typical documents.

const SHOWN_TERMS = 15;
// The slider stays where the reader left it, from topic to topic.
let lambda = 0.5;

function relevantWords(model, topic) {
  const counts = model.rows("counts", topic).filter((row) => row.n_documents);
  if (!counts.length) return null;
  const [list, shown] = [el("div"), el("output")];
  function draw() {
    const relevance = (row) => +(Math.log(row.n_documents) - (1 - lambda) * Math.log(row.n_all_documents)).toFixed(9);
    const best = bySize(counts).sort((a, b) => relevance(b) - relevance(a)).slice(0, SHOWN_TERMS);
    // One word that is common everywhere must not flatten the other bars.
    const most = Math.min(largest(best.map((row) => row.n_all_documents)), 1.6 * largest(best.map((row) => row.n_documents)));
    const rows = best.map((row) => [
      el("span", { lang: model.lang }, row.term),
      bar(row.n_documents / most, tinted(topic), Math.min(row.n_all_documents / most, 1)),
      number(row.n_documents),
      number(row.n_all_documents),
    ]);
    list.replaceChildren(table({ Word: "", Documents: "track", Here: "number", "In all": "number muted" }, rows));
    shown.value = `λ = ${lambda.toFixed(2)}`;
  }
  const oninput = ({ target }) => {
    lambda = target.valueAsNumber;
    draw();
  };
  const slider = el("input", { type: "range", min: 0, max: 1, step: 0.05, value: lambda, "aria-label": "Relevance λ", oninput });
  draw();
  return card(
    { name: "words", title: "Words", note: "Documents with each word, here and in all topics (grey).", rows: counts },
    el("div.slider", {}, "Distinctive", slider, "Frequent", shown),
    el("div.compact", {}, list),
  );
}

function wordGraph(model, topic) {
  const rows = model.rows("edges", topic);
  if (!rows.length) return null;
  const linked = new Set(rows.flatMap((row) => [row.term, row.other_term]));
  const terms = model.words(topic).filter((term) => linked.has(term));
  const counts = new Map(model.rows("counts", topic).map((row) => [row.term, row.n_documents]));
  const most = largest(terms.map((term) => counts.get(term)));
  const nodes = terms.map((term) => ({
    label: term,
    hint: `<b>${plain(term)}</b><br>${counted(counts.get(term), "document")}`,
    size: 6 + 20 * Math.sqrt(counts.get(term) / most),
    colour: colourOf(topic),
  }));
  const edges = rows.map((row) => [terms.indexOf(row.term), terms.indexOf(row.other_term), row.weight]);
  return card(
    { name: "graph", title: "Word graph", note: "Each word is joined to the two that it goes with most in this topic.", rows },
    network(`Graph of ${terms.join(", ")}`, 400, nodes, edges),
  );
}

function highlighted(model, { text, spans }, topic) {
  // The spans count code points.
  const letters = [...text];
  const parts = [];
  let done = 0;
  for (const [start, stop, id] of spans) {
    const owner = model.byId.get(id);
    if (!owner) continue;
    const kind = owner === topic ? "mark" : "mark.other";
    parts.push(letters.slice(done, start).join(""));
    parts.push(el(kind, { ...tinted(owner), title: topicTitle(owner) }, letters.slice(start, stop).join("")));
    done = stop;
  }
  return el("blockquote", { lang: model.lang }, parts, letters.slice(done).join("").replace(/ …$/, "\u00a0…"));
}

function typicalDocuments(model, topic) {
  const all = model.rows("typical", topic);
  if (!all.length) return null;
  const quoted = all.filter((row) => row.text);
  const rows = quoted.length ? quoted : all;
  const note = quoted.length > 0 && "This topic's words are highlighted. Those of other topics are underlined in their colours.";
  return card(
    { name: "typical", title: "Typical documents", note, rows: rows.map(({ spans, ...row }) => row), wide: true },
    el("ol.excerpts", {}, rows.map((row) => el("li", {}, row.text && highlighted(model, row, topic), el("cite", {}, `Document ${row.doc_id}`)))),
  );
}
