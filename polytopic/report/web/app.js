// The frame of the page. The URL fragment says what it shows: view or topic, lang, model and q.

const timeView = (model) => [allTrends(model), eachTrend(model), flows(model)];

const VIEWS = new Map([
  ["overview", { title: "Overview", draw: overview }],
  ["topic", { title: "Topics", draw: topicView }],
  ["maps", { title: "Maps", draw: mapsView }],
  ["time", { title: "Over time", draw: timeView, applies: (model) => hasTrends(model) || hasRevisions(model) }],
  ["languages", { title: "Languages", draw: languagesView, applies: hasLanguages }],
  ["methods", { title: "Methods", draw: methodsView, applies: hasMethods }],
]);

// What `TopicModel.chart` can show alone.
const CHARTS = {
  topics: topicTable,
  map: topicMap,
  network: topicNetwork,
  hierarchy,
  documents: documentMap,
  terms: termMap,
  trends: allTrends,
  words: relevantWords,
  cloud: wordCloud,
  graph: wordGraph,
  typical: typicalDocuments,
};

function currentPlace() {
  const asked = new Map(only ? Object.entries(only).filter(([, value]) => value !== null) : new URLSearchParams(location.hash.slice(1)));
  const among = (options, value) => (options.includes(value) ? value : options[0]);
  const method = among(methods, asked.get("model"));
  const model = Model.of(among(languagesOf(method), asked.get("lang")), method);
  const topic = model.byId.get(Number(asked.get("topic") ?? NaN));
  const views = [...VIEWS.keys()].filter((name) => VIEWS.get(name).applies?.(model) ?? true);
  const view = asked.has("topic") ? "topic" : among(views, asked.get("view"));
  return { model, topic, view, views, missing: !topic && asked.get("topic"), query: asked.get("q") ?? "" };
}

function go(lang, method) {
  const { model, topic, view } = currentPlace();
  const next = Model.of(languagesOf(method).includes(lang) ? lang : languagesOf(method)[0], method);
  // Only a joint topic's id means the same in another language.
  const stays = topic && method === JOINT && model.model === JOINT && next.byId.has(topic.topic_id);
  location.hash = address(next, stays ? { topic: topic.topic_id } : { view });
}

const main = el("main.cards", { tabindex: -1 });
const tabs = el("nav.tabs", { "aria-label": "Sections" });
const languageSwitch = el("select", { onchange: () => go(languageSwitch.value, methodSwitch.value) });
const methodSwitch = el("select", { onchange: () => go(languageSwitch.value, methodSwitch.value) });
const searchBox = el("input", {
  type: "search",
  placeholder: "Search for a word",
  "aria-label": "Search for a word",
  oninput() {
    const { model, topic, view, query } = currentPlace();
    const next = address(model, { ...(topic ? { topic: topic.topic_id } : { view }), q: searchBox.value });
    // One search is one step back, however many letters it has.
    if (query) location.replace(new URL(next, location.href));
    else location.hash = next;
  },
});

function offer(select, values, name, chosen) {
  select.replaceChildren(...values.map((value) => el("option", { value, selected: value === chosen }, name(value))));
  select.parentElement.hidden = values.length < 2;
}

function show(...content) {
  for (const chart of main.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  main.replaceChildren();
  fill(main, {}, content);
}

function draw() {
  if (!methods.length) {
    searchBox.parentElement?.remove();
    return show(card({ name: "missing", title: "There are no topics to show", wide: true }), skippedDocuments());
  }
  const { model, topic, view, views, missing, query } = currentPlace();
  if (only) return show(CHARTS[only.chart](model, topic) ?? el("p.note", {}, "These topics have nothing to show in this chart."));
  const focus = document.activeElement;
  const [fromTabs, fromList] = [tabs.contains(focus), focus.closest(".side")];
  const fromContent = main.contains(focus);
  const tab = (name) => el("a", { href: address(model, { view: name }), "aria-current": !query && name === view && "page" }, VIEWS.get(name).title);
  tabs.replaceChildren(...views.map(tab));
  offer(languageSwitch, languagesOf(model.model), languageName, model.lang);
  offer(methodSwitch, methods, String, model.model);
  if (focus !== searchBox) searchBox.value = query;
  if (query.trim()) show(searchView(model, query));
  else if (missing) show(card({ name: "missing", title: `There is no topic ${missing} here`, note: "It may have ended since the link was made.", wide: true }), topicTable(model));
  else show(VIEWS.get(view).draw(model, topic ?? model.main[0]));
  // What had the keyboard's focus is gone, so its successor takes it.
  const current = main.querySelector(".side [aria-current]");
  const successor = fromTabs ? tabs.querySelector("[aria-current]") : fromList ? current : fromContent && main;
  if (successor) successor.focus({ preventScroll: true });
  current?.scrollIntoView({ block: "center", inline: "center" });
  scrollTo(0, 0);
}

if (only) {
  document.body.classList.add("single");
  document.body.append(main);
} else {
  const controls = el("div.controls", {}, searchBox, el("label", {}, "Language", languageSwitch), el("label", {}, "Method", methodSwitch));
  document.body.append(
    el("header.top", {}, el("div", {}, el("h1", {}, el("span", {}, "Topics of "), corpus), controls, tabs)),
    main,
    el("footer", {}, "Made by polytopic", about.revision > 0 && ` from revision ${about.revision} of the warehouse`, "."),
  );
}
// In a notebook's frame, a link to a fragment would lead to the notebook's own address.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!only) location.hash = link.getAttribute("href");
});
addEventListener("hashchange", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
