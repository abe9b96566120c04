// Elements for the page. Names are only ever set as text, never as markup.

const THEMED = { "#22303c": "var(--ink)", "#f4f7fa": "var(--paper)" }; // the ink and paper of the library's drawings
const MOST_NAMED = 30;
const MOST_HANDLES = 400;
const ICONS = {
  select: "M4 2.5v10l3-2.5 2 4 1.5-.8-2-3.7h4z",
  polygon: "M2.5 13 6 3h4l3.5 10z",
  line: "m2 12 4-7 4 5 4-6",
  profile: "M1 12h2.5l3-7h3l3 7H15",
  segment: "M3 13 13 3",
  level: "M2 11h12M5.5 5h5L8 10z",
  upright: "M8 3v11M4 3h8",
  point: "M8 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
};

function svg(tag, attributes = {}, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function html(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const pathOf = (points, closed) => `M${points.map((point) => `${point[0]},${point[1]}`).join("L")}${closed ? "Z" : ""}`;
const metres = (value) => String(rounded(value) + 0).replace("-", "−");
const dot = ([cx, cy], r, kind) => svg("circle", { cx, cy, r, class: kind });

function icon(name) {
  const made = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true });
  made.append(svg("path", { d: ICONS[name] }));
  return made;
}

/** A layer of the library's shapes. They count from `origin`, since SVG has too few digits for survey coordinates. */
function layerElements(layer, origin) {
  return (layer?.shapes ?? []).filter((shape) => !shape.symbol).map((shape) => {
    const points = shape.points.map(([u, v]) => [rounded(u - origin[0]), rounded(v - origin[1])]);
    const path = svg("path", { d: pathOf(points), opacity: shape.opacity });
    for (const paint of ["fill", "stroke"]) path.style[paint] = THEMED[shape[paint]] ?? shape[paint] ?? "none";
    Object.assign(path.style, { strokeWidth: shape.width, strokeDasharray: shape.dashed ? "5 4" : "" });
    return path;
  });
}

function legendElements(layers) {
  const shapes = layers.flatMap((layer) => layer?.shapes ?? []).filter((shape) => shape.name && !shape.symbol);
  return [...new Map(shapes.map((shape) => [shape.name, shape])).values()].map((shape) => {
    const swatch = html("i", { className: shape.fill ? "" : "stroke" });
    swatch.style.background = shape.fill ?? shape.stroke;
    return html("span", {}, swatch, shape.name);
  });
}

/** The lines of the grid, and the numbers along the left and the lower edge. */
function gridElements(view, axes) {
  const [width, height] = view.size;
  const [low, high, steps] = [view.toModel([0, height]), view.toModel([width, 0]), [view.steps(56)[0], view.steps(32)[1]]];
  const lines = [];
  const rulers = [svg("rect", { width: 42, height }), svg("rect", { y: height - 20, width, height: 20 })];
  for (const axis of [0, 1]) {
    for (let n = Math.ceil(low[axis] / steps[axis]); n * steps[axis] < high[axis]; n++) {
      const [value, at] = [n * steps[axis], view.toScreen([n * steps[axis], n * steps[axis]])[axis]];
      lines.push(svg("line", axis ? { x2: width, y1: at, y2: at } : { x1: at, x2: at, y2: height }));
      const place = axis ? { x: 6, y: at + 4 } : { x: at, y: height - 6, "text-anchor": "middle" };
      if (axis ? at > 28 && at < height - 26 : at > 50 && at < width - 62) rulers.push(svg("text", place, metres(value)));
    }
  }
  rulers.push(svg("text", { x: 6, y: 15 }, `${axes[1]} (m)`));
  rulers.push(svg("text", { x: width - 6, y: height - 6, "text-anchor": "end" }, `${axes[0]} (m)`));
  return { lines, rulers };
}

function outlineElement(view, { geometry, points }, classes) {
  const [pixels, kind] = [points.map(view.toScreen), [geometry, ...classes].filter(Boolean).join(" ")];
  if (geometry === "point") return dot(pixels[0], 4.5, kind);
  return svg("path", { d: pathOf(pixels, geometry === "polygon"), class: kind });
}

/** The name of each point, unless they are so many that they would hide the drawing. */
function nameElements(view, features) {
  const spots = features.filter(({ geometry }) => geometry === "point");
  return (spots.length > MOST_NAMED ? [] : spots).map(({ name, points }) => {
    const [x, y] = view.toScreen(points[0]);
    return svg("text", { x, y: y - 9, class: "name" }, name);
  });
}

/** The middle of each edge that has room for a new vertex, with the index that the vertex would get. */
function insertions(view, feature) {
  if (feature.geometry in FIXED_COUNT) return [];
  return edgesOf(feature)
    .map(([a, b], i) => ({ index: i + 1, point: between(a, b, 0.5), room: distance(view.toScreen(a), view.toScreen(b)) }))
    .filter(({ room }) => room > 4 * REACH);
}

/** Of a long line, the handles appear once the view is close enough to tell them apart. */
function handleElements(view, feature, chosen) {
  const visible = (pixel) => pixel.every((value, i) => value >= 0 && value <= view.size[i]);
  const vertices = feature.points.map((point, i) => [view.toScreen(point), i]).filter(([pixel]) => visible(pixel));
  if (vertices.length > MOST_HANDLES) return [];
  return [
    ...insertions(view, feature).map(({ point }) => dot(view.toScreen(point), 3, "handle middle")),
    ...vertices.map(([pixel, i]) => dot(pixel, i === chosen ? 5.5 : 4.5, i === chosen ? "handle chosen" : "handle")),
  ];
}

/** Text beside a pixel, on the side that has room. */
function tagElement(view, [x, y], text) {
  const width = 6 * text.length + 14;
  const place = [x + width + 16 > view.size[0] ? x - width - 12 : x + 12, y < 70 ? y + 14 : y - 32];
  const tag = svg("g", { class: "tag", transform: `translate(${place})` });
  tag.append(svg("rect", { width, height: 20, rx: 4 }), svg("text", { x: width / 2, y: 14 }, text));
  return tag;
}

/** The length of a step, and in a section its slope as engineers give it. */
function stepText(from, to, isSection) {
  const [run, rise] = [0, 1].map((i) => Math.abs(to[i] - from[i]));
  const slope = isSection && run && rise ? `, 1 in ${Number((run / rise).toFixed(2))}` : "";
  return `${Number(Math.hypot(run, rise).toFixed(2))} m${slope}`;
}
