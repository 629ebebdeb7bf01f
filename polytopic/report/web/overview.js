// The first view: what was read, and the topics by size.

const REASONS = new Map([
  ["duplicate", "Repeats another row's id, language and text."],
  ["empty", "Has no text."],
  ["too short", "Has no word of two letters or more."],
  ["non-answer", "Says nothing, as “n/a” and “no comment” do."],
  ["no usable word", "Holds no word of any topic."],
  ["no similar topic", "Is not close enough to any topic."],
  ["unsupported language", "Is in a language that polytopic does not read."],
  ["other language", "Is not in the language that was asked for."],
  ["too few to model", "Is in a language with too few texts to have topics."],
  ["hidden topic", "Belongs to a topic that the settings hide."],
  ["unreadable", "Is a damaged row of its file."],
]);

function summary(model) {
  const read = total(tables.statuses);
  const skipped = total(tables.statuses.filter((row) => row.status !== "ok"));
  const dates = tables.statuses.flatMap((row) => [row.first_date, row.last_date]).filter(Boolean).sort();
  const languages = languagesOf(model.model);
  const below = model.topics.filter((topic) => topic.level > 1);
  return el(
    "section.wide",
    {},
    figures([
      ["Documents read", number(read)],
      ["Skipped", number(skipped)],
      languages.length > 1 && ["Languages", languages.length],
      ["Topics", number(model.main.length)],
      below.length > 0 && ["Sub-topics", number(below.length)],
      dates.length > 0 && ["Dates", distinct([dates[0], dates.at(-1)]).map((date) => dateName(date, "month")).join(" – ")],
    ]),
  );
}

function topicTable(model) {
  const trends = hasTrends(model);
  const columns = { Topic: "lead", "More words": "words", "": "track", Documents: "number", Share: "number muted optional" };
  const cells = model.main.map((topic) => [
    [topicLink(topic), topic.flag && [" ", el("span.tag", {}, topic.flag)]],
    el("span", { lang: model.lang }, model.words(topic, 10).filter((word) => !topic.name.split(", ").includes(word)).join(", ")),
    bar(topic.n_documents / model.main[0].n_documents, tinted(topic)),
    number(topic.n_documents),
    percent(topic.n_documents / model.size),
    ...(trends ? [sparkline(model, topic)] : []),
  ]);
  const rows = model.main.map((topic) => ({ ...topic, words: model.words(topic, 10).join(", ") }));
  const title = languagesOf(model.model).length > 1 ? `Topics of the ${number(model.size)} ${languageName(model.lang)} documents` : "Topics";
  return card({ name: "topics", title, rows, wide: true }, table(trends ? { ...columns, Trend: "trend optional" } : columns, cells));
}

function skippedDocuments() {
  const rows = tables.statuses.filter((row) => row.status !== "ok");
  if (!rows.length) return null;
  const statuses = bySize([...Map.groupBy(rows, (row) => row.status)].map(([status, group]) => ({ status, n_documents: total(group) })));
  const cells = statuses.map(({ status, n_documents }) => [status, REASONS.get(status), number(n_documents)]);
  return card({ name: "skipped", title: "Skipped documents", rows }, table({ Status: "", Why: "muted", Documents: "number" }, cells));
}

const overview = (model) => [summary(model), topicTable(model), prototypeRules(model), changes(model), skippedDocuments()];
