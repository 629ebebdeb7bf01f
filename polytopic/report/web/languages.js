// How far the languages agree, and where they do not.

const hasLanguages = (model) => languagesOf(model.model).length > 1;
// A topic that has under this part of its share elsewhere, and not by chance, is marked as rare in a language.
const [RARE, STANDARD_ERRORS] = [0.25, 3];

/** For each metric of `language_consistency` that the matrix shows: its name and how to read it. */
const AGREEMENT = new Map([
  ["ami", ["Grouping", "Do two languages group the same translated documents together? This is their AMI: 1 is alike, and 0 is chance."]],
  ["same_topic_share", ["Same topic", "The share of translated documents that have matching topics in both languages."]],
  ["matched_share", ["Matched topics", "The share of the two languages' topics that have a counterpart in the other."]],
]);

function languageWarnings() {
  const rows = tables.warnings;
  if (!rows.length) return null;
  const line = ({ lang, detail }) => el("li", {}, el("span.alert", {}, `${languageName(lang)}: `), detail);
  return card({ name: "warnings", title: "Out of line", rows, wide: true }, el("ul.alerts", {}, rows.map(line)));
}

function sideBySide() {
  const languages = languagesOf(JOINT);
  if (languages.length < 2) return null;
  const most = largest(tables.prevalence.map((row) => row.share));
  const topicOf = (row) => Model.of(row.lang, JOINT).byId.get(row.topic_id);
  const wordsOf = (topic) => (topic ? modelOf(topic).words(topic, 6).join(", ") : "");
  const cell = (row) => {
    const topic = row && topicOf(row);
    if (!topic?.n_documents) return el("span.tag.alert", {}, "Absent");
    const isRare = row.share < RARE * row.share_elsewhere && row.z < -STANDARD_ERRORS;
    return [
      el("div.amount", {}, bar(row.share / most, tinted(topic)), isRare ? el("span.alert", {}, `Only ${percent(row.share)}`) : percent(row.share)),
      el("a", { href: topicAddress(topic), lang: row.lang }, wordsOf(topic)),
    ];
  };
  const groups = [...Map.groupBy(tables.prevalence, (row) => row.topic_id).values()].sort((a, b) => total(b) - total(a));
  const cells = groups.map((group) => {
    const topic = group.map(topicOf).find(Boolean);
    const key = el("span.topic", tinted(topic), el(`span.swatch.${shapeOf(topic)}`), el("span.id", {}, topic.topic_id));
    return [key, ...languages.map((lang) => cell(group.find((row) => row.lang === lang)))];
  });
  const columns = Object.fromEntries(["Topic", ...languages.map(languageName)].map((name) => [name, ""]));
  const rows = tables.prevalence.map((row) => ({ ...row, words: wordsOf(topicOf(row)) }));
  const note = "A row is one joint topic, so its words should read as translations. A bar is its share of that language's documents.";
  return card(
    { name: "joint", title: "Joint topics in every language", note, rows, wide: true },
    scrolling(el("div.abreast", { style: `--columns: ${languages.length}` }, table(columns, cells))),
  );
}

function agreement(method) {
  const rows = tables.consistency.filter((row) => row.model === method);
  const metrics = [...AGREEMENT.keys()].filter((metric) => rows.some((row) => row.metric === metric));
  if (!metrics.length) return null;
  const languages = languagesOf(method);
  const [matrix, reading] = [el("div.matrix"), el("p.note")];
  const figure = (metric, pair) => rows.find((row) => row.metric === metric && pair.includes(row.lang) && pair.includes(row.other_lang));
  function cell(metric, pair) {
    const found = figure(metric, pair);
    if (!found) {
      const unrelated = figure("shared_ids", pair)?.value > 0;
      const title = unrelated ? "These languages share ids, but the texts are not translations" : "No translated documents";
      return el(unrelated ? "span.cell.alert" : "span.cell.muted", { title }, unrelated ? "✕" : "–");
    }
    const { value, low, high, chance } = found;
    const title = low !== null && `Between ${low} and ${high}${chance === null ? "" : `. Chance gives ${chance}`}`;
    const byChance = chance !== null && low !== null && low <= chance;
    return el(byChance ? "span.cell.alert" : "span.cell", { title, style: `--strength: ${Math.max(value, 0)}` }, value.toFixed(2));
  }
  function draw(metric) {
    const columns = Object.fromEntries(["", ...languages.map(languageName)].map((name) => [name, ""]));
    const cells = languages.map((lang) => [languageName(lang), ...languages.map((other) => other !== lang && cell(metric, [lang, other]))]);
    matrix.replaceChildren(table(columns, cells));
    const marks = matrix.querySelector(".alert") ? " A dashed cell is no better than chance, and ✕ marks shared ids whose texts are not translations." : "";
    reading.replaceChildren(AGREEMENT.get(metric)[1], marks);
  }
  draw(metrics[0]);
  const nameOf = (metric) => AGREEMENT.get(metric)[0];
  const [title, note] =
    method === JOINT
      ? ["Agreement on the joint topics", "These were found in all languages at once, so they agree partly by design."]
      : [`Agreement on each language's own topics (${method})`, "These were found in each language alone, so this is the harder test."];
  return card(
    { name: `agreement-${method}`, title, note, rows },
    metrics.length > 1 && choices(metrics.map(nameOf), (name) => draw(metrics.find((metric) => nameOf(metric) === name))),
    scrolling(matrix),
    reading,
  );
}

/** Under the joint model, the languages' own topics of the first method stand for what each finds alone. */
function singleLanguageTopics(model) {
  const method = model.model === JOINT ? (methods.find((other) => other !== JOINT) ?? JOINT) : model.model;
  if (!tables.alignment.some((row) => row.model === method)) return null;
  const rows = languagesOf(method)
    .flatMap((lang) => Model.of(lang, method).main)
    .filter((topic) => modelOf(topic).rows("alignment", topic).every((row) => row.other_topic_id === null));
  const cells = rows.map((topic) => [languageName(topic.lang), topicLink(topic), number(topic.n_documents)]);
  const note = rows.length
    ? "No other language has a topic like these. Either the theme is missing there, or it is part of a broader topic."
    : "There are none: every topic has a counterpart in another language.";
  return card(
    { name: "single-language", title: "Topics found in one language only", note, rows, wide: true },
    rows.length > 0 && table({ Language: "muted language", Topic: "", Documents: "number" }, cells),
  );
}

function counterparts(model, topic) {
  const rows = model.rows("alignment", topic);
  if (!rows.length) return null;
  const cells = rows.map((row) => {
    const other = Model.of(row.other_lang, model.model).byId.get(row.other_topic_id);
    return [languageName(row.other_lang), other ? topicLink(other) : el("span.tag.alert", {}, "No counterpart"), other && number(other.n_documents)];
  });
  return card({ name: "counterparts", title: "In other languages", rows }, table({ Language: "muted language", Topic: "", Documents: "number" }, cells));
}

function languagesView(model) {
  const compared = [...methods.filter((method) => method !== JOINT), JOINT];
  return [languageWarnings(), sideBySide(), compared.map(agreement), singleLanguageTopics(model)];
}
