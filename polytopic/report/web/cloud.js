// A word cloud. Each word is one SVG text, so the browser shapes it, whatever its script.

function wordCloud(model, topic) {
  const terms = model.rows("terms", topic).slice(0, 40);
  if (!terms.length) return null;
  const ruler = document.createElement("canvas").getContext("2d");
  const family = getComputedStyle(document.body).fontFamily;
  const boxes = [];
  const words = terms.map(({ term, weight }, rank) => {
    const size = 13 + 33 * Math.sqrt(weight / terms[0].weight || 0) * (1 - rank / 60);
    const boldness = rank < 10 ? 650 : 450;
    ruler.font = `${boldness} ${size}px ${family}`;
    const ink = ruler.measureText(term);
    // A word of low letters keeps a whole line, and gaps are wider than the space within a phrase.
    const above = Math.max(ink.actualBoundingBoxAscent, 0.75 * size) + 3;
    const below = Math.max(ink.actualBoundingBoxDescent, 0.2 * size) + 3;
    const [w, h] = [ink.width + 6 + 0.3 * size, above + below];
    let box;
    // Outwards along a flat spiral, to the first free place.
    for (let turn = 0; !box || boxes.some((b) => box.x < b.x + b.w && b.x < box.x + w && box.y < b.y + b.h && b.y < box.y + h); turn += 0.1) {
      box = { x: 1.15 * turn * Math.cos(turn + rank) - w / 2, y: turn * Math.sin(turn + rank) - h / 2, w, h };
    }
    boxes.push(box);
    const place = { x: box.x + w / 2, y: box.y + above, "font-size": size, "font-weight": boldness };
    return svg("text", { ...place, class: rank < 10 && "first" }, term);
  });
  const [halfWidth, halfHeight] = [["x", "w"], ["y", "h"]].map(([at, extent]) =>
    largest([140, ...boxes.flatMap((box) => [-box[at], box[at] + box[extent]])]),
  );
  const viewBox = [-halfWidth, -halfHeight, 2 * halfWidth, 2 * halfHeight].join(" ");
  const label = `Word cloud: ${model.words(topic, 10).join(", ")}`;
  return card(
    { name: "cloud", title: "Word cloud", note: "The larger a word, the better it describes the topic.", rows: model.rows("terms", topic) },
    svg("svg", { class: "cloud", viewBox, lang: model.lang, role: "img", "aria-label": label, ...tinted(topic) }, words),
  );
}
