// Draws a session's bins as lanes over one time axis, and lets the reader zoom.

/**
 * @typedef {[number, number] | null} Extent
 * @typedef {{v: [Extent, number][], o: number, e: Extent, a: Extent, n: number[]}} Bin As in timeline.rs.
 * @typedef {{name: string, unit: string, enabled: boolean, bands: [number, number, number][]}} Vital
 * @typedef {{name: string, height: number, draw: (top: number, height: number) => void}} Lane
 */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {{vitals: Vital[], levels: string[], objects: string[], profiles: [number, string][], seconds: number}} */
const about = JSON.parse(element("about").textContent);
/** @type {{width: number, bins: Bin[]}} */
const { width: binSeconds, bins } = JSON.parse(element("bins").textContent);
const canvas = /** @type {HTMLCanvasElement} */ (element("timeline"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** @param {string} name */
const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);

const [LEFT, RIGHT, GAP, AXIS] = [170, 4, 6, 22];
const [PERIODIC, ON_DEMAND, FAILED, ADAPTED] = [0, 1, 2, 3];
const end = Math.max(about.seconds, binSeconds);
let [from, to] = [0, end];
/** @type {number | null} The pixel at which a drag began. */
let anchor = null;

const plotWidth = () => canvas.clientWidth - LEFT - RIGHT;
/** @param {number} time */
const xOf = (time) => LEFT + ((time - from) / (to - from)) * plotWidth();
/** @param {number} x */
const timeOf = (x) => from + ((x - LEFT) / plotWidth()) * (to - from);

/** @param {number} time */
function clock(time) {
  const two = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  return `${Math.floor(time / 3600)}:${two((time / 60) % 60)}:${two(time % 60)}`;
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 */
function write(text, x, y, align, room = LEFT) {
  pen.fillStyle = colour("ink");
  pen.textAlign = align;
  pen.fillText(text, x, y, room);
}

/**
 * Fills, for each bin in view, the stretch of pixels that `reach` gives, if any.
 * @param {string | CanvasPattern} style
 * @param {(bin: Bin) => Extent | false} reach
 */
function fill(style, reach) {
  pen.fillStyle = style;
  const last = Math.min(bins.length, Math.ceil(to / binSeconds));
  for (let index = Math.floor(from / binSeconds); index < last; index++) {
    const ends = reach(bins[index]);
    if (!ends) continue;
    const left = Math.floor(xOf(Math.max(from, index * binSeconds)));
    const right = Math.floor(xOf(Math.min(to, (index + 1) * binSeconds)));
    pen.fillRect(left, ends[0], Math.max(1, right - left), ends[1] - ends[0]);
  }
}

function hatching() {
  const tile = new OffscreenCanvas(6, 6);
  const brush = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  brush.strokeStyle = colour("faint");
  brush.stroke(new Path2D("M0 6 L6 0"));
  return /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
}

/**
 * @param {Vital} vital
 * @param {number} sensor
 * @returns {Lane}
 */
function vitalLane(vital, sensor) {
  // The scale holds every reading, and the edges on both sides of the low range.
  const inner = vital.bands.slice(1).map(([min]) => min);
  const seen = bins.flatMap((bin) => bin.v[sensor][0] ?? []).concat(inner.length ? inner : vital.bands[0].slice(0, 2));
  const [least, most] = [seen.reduce((a, b) => Math.min(a, b)), seen.reduce((a, b) => Math.max(a, b))];
  const [min, max] = [least - 0.08 * (most - least || 1), most + 0.08 * (most - least || 1)];
  const draw = (/** @type {number} */ top, /** @type {number} */ height) => {
    const yOf = (/** @type {number} */ value) => top + height * Math.min(1, Math.max(0, (max - value) / (max - min)));
    for (const [low, high, risk] of vital.bands) {
      pen.fillStyle = colour(["low", "medium", "high"][risk]);
      pen.fillRect(LEFT, yOf(high), plotWidth(), yOf(low) - yOf(high));
    }
    fill(hatching(), (bin) => ((bin.o >>> sensor) & 1) === 1 && [top, top + height]);
    fill(colour("actual"), (bin) => {
      const values = bin.v[sensor][0];
      return values && [yOf(values[1]) - 0.75, yOf(values[0]) + 0.75];
    });
    write(most.toFixed(0), LEFT - 6, top + 7, "right");
    write(least.toFixed(0), LEFT - 6, top + height - 6, "right");
  };
  return { name: vital.unit ? `${vital.name}, ${vital.unit}` : vital.name, height: 54, draw };
}

/** @returns {Lane} */
function levelLane() {
  const count = about.levels.length - (bins.some((bin) => bin.a?.[1] === 5) ? 0 : 1);
  const draw = (/** @type {number} */ top, /** @type {number} */ height) => {
    const yOf = (/** @type {number} */ level) => top + (height * (count - level - 0.5)) / count;
    about.levels.slice(0, count).forEach((name, level) => write(name, LEFT - 6, yOf(level), "right"));
    fill(colour("expected"), (bin) => bin.e && [yOf(bin.e[1]) - 7, yOf(bin.e[0]) + 7]);
    for (const side of [0, 1]) {
      fill(colour("actual"), (bin) => bin.a && [yOf(bin.a[side]) - 1, yOf(bin.a[side]) + 1]);
    }
  };
  return { name: "level", height: 16 * count, draw };
}

/**
 * @param {string} name
 * @param {number} kind
 * @returns {Lane}
 */
function countLane(name, kind, style = "faint") {
  return { name, height: 11, draw: (top, height) => fill(colour(style), (bin) => bin.n[kind] > 0 && [top, top + height]) };
}

/** @returns {Lane} */
function profileLane() {
  const draw = (/** @type {number} */ top, /** @type {number} */ height) =>
    about.profiles.forEach(([start, name], index) => {
      const [left, right] = [Math.max(from, start), Math.min(to, about.profiles[index + 1]?.[0] ?? end)].map(xOf);
      if (right - left < 12) return;
      write(name, left + 5, top + height / 2 + 1, "left", right - left - 10);
      pen.fillRect(left, top, 1, height);
    });
  return { name: "profile", height: 16, draw };
}

const lanes = [
  profileLane(),
  ...about.vitals.map(vitalLane).filter((_, sensor) => about.vitals[sensor].enabled),
  levelLane(),
  countLane("✕ failed cases", FAILED, "fail"),
  countLane("test window", PERIODIC),
  countLane("tested on demand", ON_DEMAND),
  ...about.objects.map((object, index) => countLane(`adapted ${object}`, ADAPTED + index, "ink")),
];

function draw() {
  const height = lanes.reduce((sum, lane) => sum + lane.height + GAP, AXIS);
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [canvas.clientWidth, height].map((side) => side * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", strokeStyle: colour("rule") });
  let top = 1;
  for (const lane of lanes) {
    lane.draw(top, lane.height);
    pen.strokeRect(LEFT - 0.5, top - 0.5, plotWidth() + 1, lane.height + 1);
    write(lane.name, 0, top + lane.height / 2 + 1, "left", LEFT - 30);
    top += lane.height + GAP;
  }
  const steps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, ...[1, 2, 6, 12, 24, 50, 100, 200, 500, 2000].map((hours) => hours * 3600)];
  const step = steps.find((step) => xOf(from + step) - LEFT > 80) ?? end / 4;
  for (let time = Math.ceil(from / step) * step; xOf(time) < xOf(to) - 25; time += step) {
    write(clock(time), xOf(time), top + 10, "center");
    pen.fillRect(xOf(time), top - GAP, 1, 6);
  }
  element("span").textContent = `${clock(from)} to ${clock(to)}, in steps of ${binSeconds} s`;
}

/**
 * @param {number} centre
 * @param {number} span
 */
function show(centre, span) {
  span = Math.min(end, Math.max(span, 8 * binSeconds));
  from = Math.min(end - span, Math.max(0, centre - span / 2));
  to = from + span;
  draw();
}

/** @param {number} time */
function describe(time) {
  const bin = bins[Math.floor(time / binSeconds)];
  if (!bin) return;
  const spell = (/** @type {Extent} */ ends, /** @type {(end: number) => string} */ name) =>
    ends ? [...new Set(ends.map(name))].join(" to ") : "none";
  const vitals = about.vitals.map(({ name }, sensor) => `${name} ${(bin.o >>> sensor) & 1 ? "off" : spell(bin.v[sensor][0], String)}`);
  const [expected, actual] = [bin.e, bin.a].map((ends) => spell(ends, (level) => about.levels[level]));
  const cases = `${bin.n[FAILED]} of ${bin.n[PERIODIC] + bin.n[ON_DEMAND]} cases failed`;
  element("readout").textContent = `${clock(time)}: expected ${expected}, actual ${actual}; ${cases}. ${vitals.join(", ")}.`;
}

function showNextFailure() {
  const failed = (/** @type {number} */ index) => bins[index]?.n[FAILED] > 0;
  const starts = [...bins.keys()].filter((index) => failed(index) && !failed(index - 1)).map((index) => (index + 0.5) * binSeconds);
  const next = starts.find((time) => to - from === end || time > (from + to + binSeconds) / 2) ?? starts[0];
  show(next, Math.min(to - from, Math.max(120, 60 * binSeconds)));
  describe(next);
}

const centre = () => (from + to) / 2;
element("zoom-in").onclick = () => show(centre(), (to - from) / 2);
element("zoom-out").onclick = () => show(centre(), (to - from) * 2);
element("earlier").onclick = () => show(from, to - from);
element("later").onclick = () => show(to, to - from);
element("reset").onclick = canvas.ondblclick = () => show(0, end);
element("failure").onclick = showNextFailure;
element("failure").hidden = !bins.some((bin) => bin.n[FAILED] > 0);
canvas.onpointerdown = (event) => {
  anchor = event.offsetX;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  describe(timeOf(event.offsetX));
  if (anchor === null) return;
  draw();
  pen.fillStyle = "rgb(8 48 107 / 0.15)";
  pen.fillRect(anchor, 0, event.offsetX - anchor, canvas.clientHeight - AXIS);
};
canvas.onpointerup = (event) => {
  const [first, last] = [anchor ?? event.offsetX, event.offsetX];
  anchor = null;
  if (Math.abs(last - first) < 4) draw();
  else show(timeOf((first + last) / 2), Math.abs(timeOf(last) - timeOf(first)));
};
window.onresize = draw;
draw();
