// The rules of the `implications` method.

const SHOWN_RULE_TERMS = 6;

function ruleSide(terms, counts) {
  const shown = terms.slice(0, SHOWN_RULE_TERMS).map((term, i) => (counts[i] > 1 ? `${term} ×${counts[i]}` : term));
  return shown.join(" + ") + (terms.length > shown.length ? " + …" : "");
}

function ruleRows(model, topic) {
  return model.rows("rules", topic).map((rule) => ({
    topic_id: rule.topic_id,
    rank: rule.rank,
    premise: ruleSide(rule.premise, rule.premise_counts),
    conclusion: ruleSide(rule.conclusion, rule.conclusion_counts),
    support: rule.support,
    confidence: rule.confidence,
  }));
}

function ruleTable(model, rows, heading, lead) {
  const side = (text) => el("span", { lang: model.lang }, text);
  const cells = rows.map((row) => [lead(row), side(row.premise), side(row.conclusion), number(row.support), percent(row.confidence)]);
  return scrolling(table({ [heading]: "", "A text with": "", "also has": "", Texts: "number", Holds: "number muted" }, cells));
}

function topicRules(model, topic) {
  const rows = ruleRows(model, topic);
  if (!rows.length) return null;
  const note = "The prototype, which draws documents to this topic, and the rules nearest to it.";
  const lead = (row) => (row.rank === 1 ? el("span.tag", {}, "Prototype") : row.rank);
  return card({ name: "rules", title: "Rules", note, rows }, ruleTable(model, rows, "Rule", lead));
}

function ruleBounds(model) {
  const bound = Object.fromEntries(model.rows("bounds").map((row) => [row.metric, row.value]));
  if (!bound.context_texts) return null;
  const premises = bound.max_premise ? ` and have at most ${counted(bound.max_premise, "term")} in the premise` : "";
  const partial = bound.partial_rules ? `, with ${counted(bound.partial_rules, "rule")} that may have exceptions` : "";
  return (
    `Over ${counted(bound.context_texts, "text")} and their ${number(bound.context_terms)} commonest terms, the basis has ` +
    `${counted(bound.basis_rules, "rule")} that hold in at least ${counted(bound.min_support, "text")}${premises}. ` +
    `${number(bound.exact_rules)} of them were clustered${partial}.`
  );
}

function prototypeRules(model) {
  const rows = model.main.flatMap((topic) => ruleRows(model, topic)).filter((row) => row.rank === 1);
  if (!rows.length) return null;
  const lead = (row) => topicLink(model.byId.get(row.topic_id));
  return card({ name: "prototypes", title: "Prototype rules", note: ruleBounds(model), rows, wide: true }, ruleTable(model, rows, "Topic", lead));
}
