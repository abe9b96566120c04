// Plane geometry, with no knowledge of the page. A point is [u, v] in metres; a line in space adds its elevation.

/** How many points end a drawing of each geometry by themselves. The others take any number. */
const FIXED_COUNT = { point: 1, segment: 2, level: 2, upright: 2 };
const REACH = 8; // pixels within which the pointer takes hold of something

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const between = (a, b, share) => a.map((value, i) => value + share * (b[i] - value));
const rounded = (value) => Math.round(value * 1000) / 1000;

/** The pairs of neighbouring points. */
function edgesOf({ geometry, points }) {
  const edges = points.slice(1).map((point, i) => [points[i], point]);
  return geometry === "polygon" && points.length > 2 ? [...edges, [points.at(-1), points[0]]] : edges;
}

/** The share of the way from a to b that is nearest to p. */
function nearestShare(a, b, p) {
  const along = (p[0] - a[0]) * (b[0] - a[0]) + (p[1] - a[1]) * (b[1] - a[1]);
  return Math.min(Math.max(along / (distance(a, b) ** 2 || 1), 0), 1);
}

function encloses(feature, [u, v]) {
  const crosses = ([a, b]) => a[1] > v !== b[1] > v && u < a[0] + ((v - a[1]) / (b[1] - a[1])) * (b[0] - a[0]);
  return feature.geometry === "polygon" && edgesOf(feature).filter(crosses).length % 2 === 1;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** The points with one of them at `to`. A level line stays level, and an upright one upright. */
function withVertex(geometry, points, index, to) {
  return points.map((point, i) => {
    if (i === index) return [to[0], to[1], ...point.slice(2)];
    return geometry === "level" ? [point[0], to[1]] : geometry === "upright" ? [to[0], point[1]] : point;
  });
}

/** The next point of a drawing, kept level or upright with the first where the geometry asks for that. */
function constrained(geometry, [first], point) {
  if (first && geometry === "level") return [point[0], first[1]];
  return first && geometry === "upright" ? [first[0], point[1]] : point;
}

/** "12.5, 30" as a point, or "@5, -2" as a step from `last`. Null if it is neither: "20,5" may be one number. */
function typedPoint(text, last) {
  const plain = text.trim().replaceAll("−", "-");
  const numbers = plain.replace(/^@\s*/, "").split(/\s*;\s*|\s*,\s+|\s+/).map((each) => (each ? Number(each) : NaN));
  if (numbers.length !== 2 || !numbers.every(Number.isFinite)) return null;
  if (!plain.startsWith("@")) return numbers;
  return last ? numbers.map((step, i) => rounded(last[i] + step)) : null;
}

/** Which part of the model is on show: its middle in metres, the pixels to a metre, and the exaggeration of heights. */
class Viewport {
  middle = [0, 0];
  scale = 1;
  stretch = 1;
  size = [1, 1];

  get scales() {
    return [this.scale, -this.scale * this.stretch];
  }

  toScreen = (point) => this.scales.map((scale, i) => this.size[i] / 2 + (point[i] - this.middle[i]) * scale);
  toModel = (pixel) => this.scales.map((scale, i) => this.middle[i] + (pixel[i] - this.size[i] / 2) / scale);

  /** The metres between lines that are at least `pixels` apart, on each axis. */
  steps(pixels) {
    return this.scales.map((scale) => roundStep(pixels / Math.abs(scale)));
  }

  /** Show these bounds, clear of the rulers and the buttons. */
  fit([low, high]) {
    const room = [this.size[0] - 100, (this.size[1] - 80) / this.stretch];
    this.scale = Math.min(...room.map((pixels, i) => Math.max(pixels, 10) / (high[i] - low[i] || 1e-3)));
    this.middle = between(low, high, 0.5);
    this.pan([18, 8]);
  }

  pan(pixels) {
    this.middle = this.middle.map((value, i) => value - pixels[i] / this.scales[i]);
  }

  /** The point under `pixel` stays where it is. */
  zoom(factor, pixel) {
    const held = this.toModel(pixel);
    this.scale = Math.min(Math.max(this.scale * factor, 1e-4), 1e4);
    this.pan(this.toScreen(held).map((value, i) => pixel[i] - value));
  }

  /** The place on a feature's outline that is nearest to a pixel: its edge's index, the point, and the gap in pixels. */
  nearestOn(feature, pixel) {
    const edges = feature.points.length > 1 ? edgesOf(feature) : [[feature.points[0], feature.points[0]]];
    const places = edges.map(([a, b], index) => {
      const point = between(a, b, nearestShare(this.toScreen(a), this.toScreen(b), pixel));
      return { index, point, edge: [a, b], gap: distance(this.toScreen(point), pixel) };
    });
    return closest(places, Infinity);
  }

  /** The point that a pixel stands for: a vertex nearby, else an edge, else the grid. `to` says which. */
  snapped(pixel, features) {
    const vertices = features.flatMap(({ points }) => points);
    const vertex = closest(vertices.map((point) => ({ point, gap: distance(this.toScreen(point), pixel) })));
    if (vertex) return { point: vertex.point.slice(0, 2), to: "vertex" };
    const steps = this.steps(2.5);
    const onGrid = this.toModel(pixel).map((value, i) => rounded(Math.round(value / steps[i]) * steps[i]));
    const near = closest(features.filter(({ points }) => points.length > 1).map((each) => this.nearestOn(each, pixel)), 5);
    if (!near) return { point: onGrid, to: "grid" };
    // Where the edge crosses a line of the grid, so that one coordinate is round.
    const [a, b] = near.edge;
    const axis = Math.abs(b[0] - a[0]) >= Math.abs(b[1] - a[1]) * this.stretch ? 0 : 1;
    const share = Math.min(Math.max((onGrid[axis] - a[axis]) / (b[axis] - a[axis] || 1), 0), 1);
    return { point: between(a, b, share).slice(0, 2).map(rounded), to: "edge" };
  }
}

/** The candidate with the least `gap`, if that is within reach. Of equals, the first. */
function closest(candidates, reach = REACH) {
  return candidates.reduce((best, each) => (each.gap <= reach && (!best || each.gap < best.gap) ? each : best), null);
}
