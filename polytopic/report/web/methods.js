// Methods side by side, as `polytopic compare` left them, and coherence by the number of topics.

const ofLanguage = (table, model) => tables[table].filter((row) => row.lang === model.lang);
const hasMethods = (model) => ["comparison", "sweep"].some((table) => ofLanguage(table, model).length > 0);
const trialName = (method, asked) => `${method}, ${asked ?? "auto"}`;

// Each figure's heading, how it is written, and whether more is better. Those without a direction have no best.
const TRIAL_FIGURES = [
  ["n_topics", "Topics", number],
  ["npmi", "NPMI", (value) => value.toFixed(3), 1],
  ["c_v", "Cv", (value) => value.toFixed(3), 1],
  ["unique_share", "Diversity", (value) => value.toFixed(2), 1],
  ["ami", "Label AMI", (value) => value.toFixed(3), 1],
  ["assigned_share", "Assigned", percent],
  ["perplexity", "Perplexity", (value) => number(Math.round(value)), -1],
  ["seconds", "Seconds", (value) => value.toFixed(2), -1],
];

function comparisonTable(model) {
  const rows = ofLanguage("comparison", model);
  if (!rows.length) return null;
  const shown = TRIAL_FIGURES.filter(([name]) => rows.some((row) => row[name] !== null));
  function cell(row, [name, , written, direction]) {
    if (row[name] === null) return "";
    const values = distinct(rows.map((other) => other[name]).filter((value) => value !== null));
    const isBest = direction && values.length > 1 && values.every((value) => direction * value <= direction * row[name]);
    return isBest ? el("strong", {}, written(row[name])) : written(row[name]);
  }
  const columns = { Method: "", Asked: "number muted", ...Object.fromEntries(shown.map(([, heading]) => [heading, "number"])) };
  const cells = rows.map((row) => [row.model, row.topics_asked ?? "auto", ...shown.map((figure) => cell(row, figure))]);
  const note = "NPMI and Cv say how well each topic's ten top words go together, and diversity how many of those words are in one topic only. The best of each column is bold.";
  const failures = rows.filter((row) => row.note).map((row) => el("p.note", {}, `${trialName(row.model, row.topics_asked)}: ${row.note}`));
  return card({ name: "comparison", title: "Methods compared", note, rows, wide: true }, scrolling(table(columns, cells)), failures);
}

/** A line for each method, with a ring at any number that it chose. */
function coherenceLines(description, rows, figure, axisTitle) {
  const names = distinct(["comparison", "sweep"].flatMap((table) => tables[table].map((row) => row.model)));
  return plot(description, 340, () => ({
    traces: [...Map.groupBy(rows, (row) => row.model)].map(([name, own]) => {
      const points = own.toSorted((a, b) => a.n_topics - b.n_topics);
      const color = theme(`topic-${names.indexOf(name) % COLOURS}`);
      return {
        name,
        x: points.map((row) => row.n_topics),
        y: points.map((row) => row[figure]),
        mode: "lines+markers",
        line: { color, width: 2 },
        marker: { color, opacity: 1, size: points.map((row) => (row.chosen ? 15 : 7)), symbol: points.map((row) => (row.chosen ? "circle-open-dot" : "circle")), line: { color, width: 2 } },
        hoverinfo: "text",
        hovertext: points.map((row) => `<b>${name}</b><br>${counted(row.n_topics, "topic")}: ${row[figure].toFixed(3)}`),
      };
    }),
    layout: {
      showlegend: true,
      legend: { orientation: "h", y: 1, yanchor: "bottom" },
      xaxis: { title: { text: "Topics", standoff: 8 }, tickformat: "d", ...(largest(rows.map((row) => row.n_topics)) <= 12 && { dtick: 1 }) },
      yaxis: { title: { text: axisTitle, standoff: 12 } },
    },
  }));
}

function coherenceByNumber(model) {
  const rows = ofLanguage("comparison", model).filter((row) => !row.note);
  if (distinct(rows.map((row) => row.n_topics)).length < 2) return null;
  const title = "Coherence by number of topics";
  return card({ name: "coherence", title, rows, wide: true }, coherenceLines(title, rows, "npmi", "NPMI"));
}

function sweepChart(model) {
  const rows = ofLanguage("sweep", model);
  if (!rows.length) return null;
  const title = "How the number of topics was chosen";
  const note = "The ring marks the choice. More topics are nearly always more coherent, so they must be clearly so to be chosen.";
  return card({ name: "sweep", title, note, rows, wide: true }, coherenceLines(title, rows, "coherence", "Coherence"));
}

function trialAgreement(model) {
  const rows = ofLanguage("comparison_agreement", model);
  if (!rows.length) return null;
  const ami = new Map(rows.map((row) => [`${trialName(row.model, row.topics_asked)} ${trialName(row.other_model, row.other_topics_asked)}`, row.ami]));
  const names = ofLanguage("comparison", model).filter((row) => !row.note).map((row) => trialName(row.model, row.topics_asked));
  const cell = (value) => value !== undefined && el("span.cell", { style: `--strength: ${Math.max(value, 0)}` }, value.toFixed(2));
  const cells = names.map((name) => [name, ...names.map((other) => cell(ami.get(`${name} ${other}`)))]);
  const note = "AMI of the documents' main topics: 1 where two methods group them alike, and 0 for chance.";
  const matrix = el("div.matrix.trials", {}, table(Object.fromEntries(["", ...names].map((name) => [name, ""])), cells));
  return card({ name: "method-agreement", title: "Agreement between methods", note, rows, wide: true }, scrolling(matrix));
}

const methodsView = (model) => [comparisonTable(model), coherenceByNumber(model), trialAgreement(model), sweepChart(model)];
