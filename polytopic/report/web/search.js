// Finding topics by a word.

const MOST_FOUND = 100;

/** Letter case and Latin accents make no difference. Devanagari's vowel signs do. */
const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f\u093c]/g, "").toLowerCase();

function searchView(model, query) {
  const wanted = folded(query.trim());
  const matches = (text) => folded(text).includes(wanted);
  const found = languagesOf(model.model)
    .map((lang) => Model.of(lang, model.model))
    .flatMap((other) =>
      other.topics.map((topic) => {
        const words = distinct([...other.words(topic), ...other.rows("counts", topic).map((row) => row.term)]);
        const exact = words.findIndex((word) => folded(word) === wanted);
        const rank = wanted === String(topic.topic_id) ? -1 : exact >= 0 ? exact : 100 + words.findIndex(matches);
        return { topic, words: words.filter(matches), rank: rank + (other === model ? 0 : 1000) };
      }),
    )
    .filter(({ topic, words }) => words.length || matches(topic.name) || wanted === String(topic.topic_id))
    .sort((a, b) => a.rank - b.rank);
  const several = languagesOf(model.model).length > 1;
  const cells = found.slice(0, MOST_FOUND).map(({ topic, words }) => [
    topicLink(topic),
    el("span", { lang: topic.lang }, words.slice(0, 6).join(", ")),
    several && languageName(topic.lang),
    number(topic.n_documents),
  ]);
  const columns = { Topic: "lead", "Matching words": "words", [several ? "Language" : ""]: "muted", Documents: "number" };
  const title = found.length ? `${counted(found.length, "topic")} with “${query}”` : `No topic has “${query}”`;
  const note = found.length
    ? found.length > MOST_FOUND && `These are the best ${MOST_FOUND}. The CSV file has them all.`
    : "Only the topics' names and leading words are searched. Try the start of a word.";
  const rows = found.map(({ topic, words }) => ({ ...topic, words: words.join(", ") }));
  return card({ name: "found", title, note, rows, wide: true }, found.length > 0 && table(columns, cells));
}
