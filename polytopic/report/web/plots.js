// plotly.js, in the page's colours.

let plotlyLoaded;

function loadPlotly() {
  return (plotlyLoaded ??= (async () => {
    const bytes = Uint8Array.from(atob(document.getElementById("plotly").textContent), (c) => c.charCodeAt(0));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    document.head.append(el("script", {}, await new Response(inflated).text()));
  })());
}

const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const colourOf = (topic) => theme(colourName(topic));
/** A colour, given as #rrggbb, at some opacity. */
const faded = (colour, alpha) => `rgba(${colour.match(/\w\w/g).map((hex) => parseInt(hex, 16))},${alpha})`;
/** Plotly reads tags and entities in every string that it draws. */
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const topicHint = (topic) => `<b>${plain(topicTitle(topic))}</b><br>${counted(topic.n_documents, "document")}`;

/** Axes without marks and of one scale, for charts in which only distance means something. */
const plane = () => ({ xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: "x" } });

/** Hide each label that would cover an earlier one. Zooming in makes room for more. */
function thinLabels(node) {
  const frame = node.getBoundingClientRect();
  const labels = [...node.querySelectorAll(".textpoint text")].map((label) => [label, label.getBoundingClientRect()]);
  const shown = [];
  for (const [label, box] of labels) {
    const covers = (b) => box.left < b.right + 3 && b.left < box.right + 3 && box.top < b.bottom - 1 && b.top < box.bottom - 1;
    const fits = box.left >= frame.left && box.right <= frame.right && !shown.some(covers);
    label.style.visibility = fits ? "" : "hidden";
    if (fits) shown.push(box);
  }
}

/**
 * A chart of the traces and layout that `make` returns, given the width. `redraw` calls it again.
 * A click on a point whose `customdata` is a topic's address opens that topic.
 */
function plot(description, height, make) {
  const node = el("div.plot", { role: "group", "aria-label": description, "aria-busy": "true", style: `height: ${height}px` });
  node.redraw = () => {
    const { traces, layout } = make(node.clientWidth);
    const axis = { gridcolor: theme("line"), linecolor: theme("line"), zeroline: false, automargin: true };
    const font = { family: getComputedStyle(node).fontFamily, size: 12, color: theme("text") };
    const whole = {
      font,
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 0, r: 0, t: 8, b: 0 },
      showlegend: false,
      hovermode: "closest",
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      hoverlabel: { bgcolor: theme("card"), bordercolor: theme("muted"), font, align: "left" },
      modebar: { bgcolor: theme("card"), color: theme("muted"), activecolor: theme("text") },
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
    };
    const modeBarButtons = [["zoomIn2d", "zoomOut2d", "pan2d", "resetScale2d", "toImage"]];
    const config = { responsive: true, displaylogo: false, modeBarButtons: layout.xaxis ? modeBarButtons : [["toImage"]] };
    return Plotly.react(node, traces, whole, config);
  };
  loadPlotly().then(async () => {
    if (!node.isConnected) return;
    await node.redraw();
    thinLabels(node);
    node.on?.("plotly_afterplot", () => thinLabels(node));
    node.on?.("plotly_click", ({ points: [point] }) => point.customdata && !only && (location.hash = point.customdata));
    node.removeAttribute("aria-busy");
  });
  return node;
}

/** Places for `n` nodes, by stress majorisation on the lengths of the paths along the edges [from, to, weight]. */
function networkLayout(n, edges) {
  const nodes = [...Array(n).keys()];
  const strongest = largest(edges.map((edge) => edge[2]));
  const apart = nodes.map((i) => nodes.map((j) => (i === j ? 0 : Infinity)));
  for (const [i, j, weight] of edges) apart[i][j] = apart[j][i] = 1.4 - (0.5 * weight) / strongest;
  for (const k of nodes) for (const i of nodes) for (const j of nodes) apart[i][j] = Math.min(apart[i][j], apart[i][k] + apart[k][j]);
  const unconnected = 0.6 * largest(apart.flat().filter(Number.isFinite)) + 1;
  const places = nodes.map((i) => [Math.sqrt(i + 1) * Math.cos(2.4 * i), Math.sqrt(i + 1) * Math.sin(2.4 * i)]);
  for (let round = 0; round < 200 && n > 1; round++) {
    for (const i of nodes) {
      let [x, y, weights] = [0, 0, 0];
      for (const j of nodes) {
        if (i === j) continue;
        // Long paths count for less, so that the nodes fill the frame and leave room for their labels.
        const wanted = (Number.isFinite(apart[i][j]) ? apart[i][j] : unconnected) ** 0.65;
        const [dx, dy] = [places[i][0] - places[j][0], places[i][1] - places[j][1]];
        const [weight, stretch] = [wanted ** -(round < 60 ? 0 : 1), wanted / (Math.hypot(dx, dy) || 1)];
        x += weight * (places[j][0] + stretch * dx);
        y += weight * (places[j][1] + stretch * dy);
        weights += weight;
      }
      places[i] = [x / weights, y / weights];
    }
  }
  return places;
}

/** `nodes` have a label, hint, size, colour and perhaps a shape and an address. */
function network(description, height, nodes, edges) {
  const places = networkLayout(nodes.length, edges);
  const [x, y] = [0, 1].map((axis) => places.map((place) => place[axis]));
  const strongest = largest(edges.map((edge) => edge[2]));
  const padded = (values, share) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [low - share * (high - low) - 0.1, high + share * (high - low) + 0.1];
  };
  return plot(description, height, (width) => {
    const lines = [...Map.groupBy(edges, (edge) => Math.ceil((4 * edge[2]) / strongest))].map(([thickness, group]) => ({
      mode: "lines",
      x: group.flatMap(([i, j]) => [x[i], x[j], null]),
      y: group.flatMap(([i, j]) => [y[i], y[j], null]),
      line: { width: 0.6 + thickness * 0.5, color: faded(theme("muted"), 0.4) },
      hoverinfo: "skip",
    }));
    const each = (field) => nodes.map((node) => node[field]);
    const marker = { size: each("size"), color: each("colour"), symbol: each("shape"), opacity: 1, line: { color: theme("card"), width: 1.5 } };
    const points = { x, y, marker, mode: "markers+text", textposition: "bottom center", cliponaxis: false, hoverinfo: "text" };
    return {
      traces: [...lines, { ...points, text: each("label").map(plain), hovertext: each("hint"), customdata: each("address") }],
      layout: { xaxis: { visible: false, range: padded(x, 70 / width) }, yaxis: { visible: false, range: padded(y, 0.08) } },
    };
  });
}
