// Topics by the dates of their documents.

// Dates that lie this many periods from all others, and are few, are taken for slips of the pen.
const STRAY_PERIODS = 24;

function dateName(date, period = about.trend_period) {
  const day = new Date(date);
  if (period === "quarter") return `Q${Math.floor(day.getUTCMonth() / 3) + 1} ${day.getUTCFullYear()}`;
  const parts = { year: {}, month: { month: "short" } }[period] ?? { month: "short", day: "numeric" };
  return day.toLocaleDateString("en", { ...parts, year: "numeric", timeZone: "UTC" });
}

function later(date, periods) {
  const day = new Date(date);
  const [months, days] = { day: [0, 1], week: [0, 7], month: [1, 0], quarter: [3, 0], year: [12, 0] }[about.trend_period];
  day.setUTCMonth(day.getUTCMonth() + months * periods, day.getUTCDate() + days * periods);
  return day.toISOString().slice(0, 10);
}

/** Every period from the first to the last, and how many documents have stray dates outside them. */
function timeline(model) {
  if (model.timeline) return model.timeline;
  const rows = model.rows("trends").toSorted((a, b) => a.period.localeCompare(b.period));
  const runs = [];
  for (const row of rows) {
    if (!runs.length || row.period > later(runs.at(-1).at(-1).period, STRAY_PERIODS)) runs.push([]);
    runs.at(-1).push(row);
  }
  const most = largest(runs.map((run) => total(run)));
  const kept = runs.filter((run) => total(run) > 0.01 * most).flat();
  const periods = kept.slice(0, 1).map((row) => row.period);
  while (periods.at(-1) < kept.at(-1)?.period) periods.push(later(periods.at(-1), 1));
  const strays = rows.filter((row) => row.period < periods[0] || row.period > periods.at(-1));
  return (model.timeline = { periods, strays: total(strays) });
}

const hasTrends = (model) => timeline(model).periods.length > 1;
const MEASURES = new Map([["Documents", "n_documents"], ["Share", "share"]]);

function series(model, topic, measure) {
  const values = new Map(model.rows("trends", topic).map((row) => [row.period, row[measure]]));
  return timeline(model).periods.map((period) => values.get(period) ?? 0);
}

function sparkline(model, topic) {
  const values = series(model, topic, "n_documents");
  const most = largest([1, ...values]);
  const columns = values.map((value, x) => `M${x} 1h.85v${-value / most}h-.85z`).join("");
  const frame = { viewBox: `0 0 ${values.length} 1`, preserveAspectRatio: "none" };
  return svg("svg", { class: "spark", ...frame, role: "img", "aria-label": peak(model, topic), ...tinted(topic) }, svg("path", { d: columns }));
}

function peak(model, topic) {
  const [top] = bySize(model.rows("trends", topic));
  return top ? `Busiest ${about.trend_period}: ${dateName(top.period)}, with ${counted(top.n_documents, "document")}` : "No dates";
}

/** Stacked columns, with a switch between counts and shares. */
function trendChart(model, topics, height) {
  const { periods } = timeline(model);
  let measure = "n_documents";
  const chart = plot("Documents by period", height, (width) => {
    const traces = topics.map((topic) => ({
      type: "bar",
      x: periods.map((period) => dateName(period)),
      y: series(model, topic, measure),
      name: plain(shortTitle(topic)),
      marker: { color: faded(colourOf(topic), 0.85), line: { color: theme("card"), width: periods.length < 100 ? 0.5 : 0 } },
      hoverinfo: "text",
      hovertext: series(model, topic, measure).map(
        (value, i) => `<b>${plain(topicTitle(topic))}</b><br>${dateName(periods[i])}: ${measure === "share" ? plain(percent(value)) : counted(value, "document")}`,
      ),
      customdata: periods.map(() => topicAddress(topic)),
    }));
    // An axis of a few documents would count in halves.
    const few = measure !== "share" && periods.every((_, i) => total(traces, (trace) => trace.y[i]) < 5);
    const layout = {
      barmode: "stack",
      bargap: 0.15,
      showlegend: topics.length > 1,
      legend: width > 700 ? {} : { orientation: "h", traceorder: "normal" },
      xaxis: { type: "category", showgrid: false, tickangle: 0, dtick: Math.ceil(periods.length / Math.max(width / 100, 2)) },
      yaxis: { tickformat: measure === "share" ? ".0%" : ",~r", fixedrange: true, nticks: 6, ...(few && { dtick: 1 }) },
    };
    return { traces, layout };
  });
  const choose = (name) => {
    measure = MEASURES.get(name);
    chart.redraw();
  };
  return [choices([...MEASURES.keys()], choose), chart];
}

function allTrends(model) {
  if (!hasTrends(model)) return null;
  const { strays } = timeline(model);
  const note = [
    `Documents by ${about.trend_period} and main topic. Double-click a topic in the legend to see it alone.`,
    strays > 0 && ` Left out: ${counted(strays, "document")} dated far from the rest.`,
  ];
  return card({ name: "trends", title: "Trends", note, rows: model.rows("trends"), wide: true }, trendChart(model, model.main, 420));
}

function eachTrend(model) {
  if (!hasTrends(model)) return null;
  const { periods } = timeline(model);
  const parts = model.main.map((topic) => el("li", {}, topicLink(topic), sparkline(model, topic), el("p.muted", {}, peak(model, topic))));
  const note = `From ${dateName(periods[0])} to ${dateName(periods.at(-1))}, each on a scale of its own.`;
  return card({ name: "each-trend", title: "Topic by topic", note, wide: true }, el("ul.multiples", {}, parts));
}

function topicTrend(model, topic) {
  const rows = model.rows("trends", topic);
  if (!hasTrends(model) || !rows.length) return null;
  return card({ name: "trend", title: "Trend", note: `${peak(model, topic)}.`, rows }, trendChart(model, [topic], 350));
}
