// Draws a session's bins as lanes over one time axis: the whole of it, which the reader can zoom
// and step through, and a small scene for each finding.

/**
 * As in src/run/timeline.
 * @typedef {[number, number] | null | undefined} Extent
 * @typedef {{v: [Extent, number][], t?: Extent[], x?: [Extent, number, Extent][], o: number, e: Extent, a: Extent, s: number[], n: number[]}} Bin
 * @typedef {{start?: number, width: number, bins: Bin[]}} Strip
 *
 * As in src/report/session/charts.rs.
 * @typedef {{name: string, unit: string, bed: number, shown: boolean, edges: number[], risks: [number, number, number][], silence: number}} Vital
 * @typedef {{name: string, unit: string, bed: number, names: [number, string][], position: number | null, silence: number}} Output
 * @typedef {{seconds: number, from: number, to: number, bed: number, vitals: number[], outputs: number[]}} Scene
 *
 * @typedef {{name: string, height: number, draw: (chart: Chart, top: number, height: number) => void}} Lane
 */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {{vitals: Vital[], outputs: Output[], scenes: Scene[], counts: [number, string][], profiles: [number, string][], seconds: number}} */
const about = JSON.parse(element("about").textContent);
/** @type {Strip & {close_ups?: Strip[]}} */
const whole = JSON.parse(element("bins").textContent);
/** @param {string} name */
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const [RIGHT, GAP, TITLE, AXIS] = [4, 6, 15, 22];
const [PERIODIC, ON_DEMAND, FAILED] = [0, 1, 2];
const TICKS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, ...[1, 2, 6, 12, 24, 50, 100, 200, 500, 2000].map((hours) => hours * 3600)];
const end = Math.max(about.seconds, whole.width);

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
/** @type {(strip: Strip, index: number) => number} */
const startOf = (strip, index) => (strip.start ?? 0) + index * strip.width;
/** @type {(strip: Strip, time: number) => number} */
const indexOf = (strip, time) => clamp(Math.floor((time - startOf(strip, 0)) / strip.width), 0, strip.bins.length - 1);
/** @type {(from: number, to: number) => Strip} The finest that holds all of that time. */
const stripOf = (from, to) => whole.close_ups?.find((it) => startOf(it, 0) <= from && to <= startOf(it, it.bins.length)) ?? whole;

/** @type {(output: Output, bin: Bin) => Extent} */
const given = ({ position }, bin) => (position === null ? bin.a : bin.x?.[position][0]);
/** @type {(output: Output, bin: Bin) => Extent} */
const required = ({ position }, bin) => (position === null ? bin.e : bin.x?.[position][2]);
/** @type {(of: {name: string, unit: string}) => string} */
const titled = ({ name, unit }) => (unit ? `${name}, ${unit}` : name);

/** @param {number} time */
function clock(time, decimals = 0) {
  const two = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  const fraction = decimals ? `.${Math.floor(time * 10 + 1e-6) % 10}` : "";
  return `${Math.floor(time / 3600)}:${two((time / 60) % 60)}:${two(time % 60)}${fraction}`;
}

/**
 * Whether nothing was sent in a bin, nor in so many seconds before it. With 0 nothing has to be.
 * @type {(strip: Strip, index: number, seconds: number, messages: (bin: Bin) => number) => boolean}
 */
function isOverdue(strip, index, seconds, messages) {
  const lookBack = Math.ceil(seconds / strip.width);
  return lookBack > 0 && index >= lookBack && strip.bins.slice(index - lookBack, index + 1).every((bin) => messages(bin) === 0);
}

/** A hub's log has values and no readings. */
const hasReadings = whole.bins.some((bin) => bin.v.some(([, count]) => count > 0));
/** @type {(strip: Strip, index: number, sensor: number) => boolean} */
const isSilent = (strip, index, sensor) =>
  ((strip.bins[index].o >>> sensor) & 1) === 1 || (hasReadings && isOverdue(strip, index, about.vitals[sensor].silence, (bin) => bin.v[sensor][1]));
/** @type {(strip: Strip, index: number, output: Output) => boolean} */
const isMute = (strip, index, { position, silence }) => isOverdue(strip, index, silence, (bin) => (position === null ? bin.s[0] : (bin.x?.[position][1] ?? 0)));

/** Lanes on a canvas, from one time to another, with one moment marked. */
class Chart {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Lane[]} lanes
   * @param {{from: number, to: number, seconds: number | null}} view
   */
  constructor(canvas, lanes, { from, to, seconds }) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.lanes = lanes;
    this.from = from;
    this.to = to;
    this.moment = seconds;
  }

  /** With little room, a lane's name stands above it. */
  get isNarrow() { return this.canvas.clientWidth < 700; }
  get left() { return this.isNarrow ? 78 : 220; }
  get width() { return this.canvas.clientWidth - this.left - RIGHT; }
  get strip() { return stripOf(this.from, this.to); }
  get visible() { return this.strip.bins.slice(indexOf(this.strip, this.from), indexOf(this.strip, this.to) + 1); }

  /** @param {number} time */
  xOf(time) { return this.left + ((time - this.from) / (this.to - this.from)) * this.width; }
  /** @param {number} x */
  timeOf(x) { return this.from + clamp((x - this.left) / this.width, 0, 1) * (this.to - this.from); }

  /** @type {(text: string, x: number, y: number, align: CanvasTextAlign, room?: number) => void} */
  write(text, x, y, align, room = 72) {
    Object.assign(this.pen, { fillStyle: colour("ink"), textAlign: align }).fillText(text, x, y, room);
  }

  /** @type {(style: string, top: number, bottom: number) => void} */
  stripe(style, top, bottom) {
    Object.assign(this.pen, { fillStyle: colour(style) }).fillRect(this.left, top, this.width, bottom - top);
  }

  /**
   * Fills, for each bin in view, the stretch of pixels that `reach` gives, if any.
   * @param {string | CanvasPattern} style
   * @param {(bin: Bin, index: number) => Extent | false} reach
   */
  fill(style, reach) {
    const { strip, from, to, pen, left, width } = this;
    const xOf = (/** @type {number} */ index) => Math.floor(left + width * clamp((startOf(strip, index) - from) / (to - from), 0, 1));
    pen.fillStyle = style;
    for (let index = indexOf(strip, from); index < strip.bins.length && startOf(strip, index) < to; index++) {
      const ends = reach(strip.bins[index], index);
      if (ends) pen.fillRect(xOf(index), ends[0], Math.max(1, xOf(index + 1) - xOf(index)), ends[1] - ends[0]);
    }
  }

  /**
   * Scales a lane to the numbers in view, and writes the least and the greatest beside it.
   * @type {(seen: number[], top: number, height: number) => (value: number) => number}
   */
  scale(seen, top, height) {
    const [least, most] = seen.length ? [seen.reduce((a, b) => Math.min(a, b)), seen.reduce((a, b) => Math.max(a, b))] : [0, 0];
    const yOf = (/** @type {number} */ value) => top + clamp(most > least ? 7 + ((height - 14) * (most - value)) / (most - least) : height / 2 + (most - value) * 1e9, 0, height);
    for (const value of seen.length ? new Set([least, most]) : []) this.write(String(Number(value.toPrecision(5))), this.left - 6, yOf(value), "right");
    return yOf;
  }

  draw() {
    const { canvas, pen, isNarrow, left, width } = this;
    const title = isNarrow ? TITLE : 0;
    const height = this.lanes.reduce((sum, lane) => sum + title + lane.height + GAP, AXIS);
    // Twice as fine as most screens, for paper.
    const fineness = Math.max(2, devicePixelRatio);
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [left + width + RIGHT, height].map((side) => side * fineness);
    pen.scale(fineness, fineness);
    Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", strokeStyle: colour("rule") });
    let top = 1;
    for (const lane of this.lanes) {
      if (isNarrow) this.write(lane.name, left, top + 7, "left", width);
      else this.write(lane.name, 0, top + lane.height / 2 + 1, "left", left - 80);
      top += title;
      lane.draw(this, top, lane.height);
      pen.strokeRect(left - 0.5, top - 0.5, width + 1, lane.height + 1);
      top += lane.height + GAP;
    }
    const step = TICKS.find((step) => this.xOf(this.from + step) - left > 70) ?? end / 2;
    for (let time = Math.ceil(this.from / step) * step; this.xOf(time) < left + width - 25; time += step) {
      this.write(clock(time), this.xOf(time), top + 10, "center");
      pen.fillRect(this.xOf(time), top - GAP, 1, 6);
    }
    if (this.moment !== null && this.from <= this.moment && this.moment <= this.to) {
      Object.assign(pen, { strokeStyle: colour("fail") }).setLineDash([4, 3]);
      pen.stroke(new Path2D(`M${Math.round(this.xOf(this.moment)) + 0.5} ${title} V${top}`));
    }
  }
}

const hatching = (() => {
  const brush = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(6, 6).getContext("2d"));
  Object.assign(brush, { strokeStyle: colour("faint") }).stroke(new Path2D("M0 6 L6 0"));
  return /** @type {CanvasPattern} */ (brush.createPattern(brush.canvas, "repeat"));
})();

/** @type {(extent: Extent, yOf: (value: number) => number, half: number) => Extent} */
const thick = (extent, yOf, half) => extent && [yOf(extent[1]) - half, yOf(extent[0]) + half];

/** @type {(sensor: number, height: number) => Lane} */
function vitalLane(sensor, height) {
  const vital = about.vitals[sensor];
  /** @type {Lane["draw"]} */
  const draw = (chart, top) => {
    const seen = chart.visible.flatMap((bin) => [...(bin.v[sensor][0] ?? []), ...(bin.t?.[sensor] ?? [])]);
    // The nearest edge tells the reader where the values stand.
    const distance = (/** @type {number} */ edge) => seen.reduce((least, value) => Math.min(least, Math.abs(value - edge)), Infinity);
    const nearest = [...vital.edges].sort((a, b) => distance(a) - distance(b)).slice(0, seen.length);
    const yOf = chart.scale(seen.concat(nearest.slice(0, 1)), top, height);
    for (const [low, high, risk] of vital.risks) chart.stripe(["low", "medium", "high"][risk], yOf(high), yOf(low));
    for (const y of vital.risks.length ? [] : vital.edges.map(yOf)) chart.stripe("high", y - 0.5, y + 0.5);
    const { strip } = chart;
    chart.fill(hatching, (_, index) => isSilent(strip, index, sensor) && [top, top + height]);
    chart.fill(colour("truth"), (bin) => thick(bin.t?.[sensor], yOf, 0.75));
    chart.fill(colour("actual"), (bin, index) => (bin.v[sensor][1] > 0 || !isSilent(strip, index, sensor)) && thick(bin.v[sensor][0], yOf, 1));
  };
  return { name: titled(vital), height, draw };
}

/** @type {(output: Output) => Lane} */
function outputLane(output) {
  const { names } = output;
  /** @type {Lane["draw"]} */
  const draw = (chart, top, height) => {
    const rowOf = (/** @type {number} */ code) => top + (height * (names.length - names.findIndex((it) => it[0] === code) - 0.5)) / names.length;
    names.forEach(([code, name]) => chart.write(name, chart.left - 6, rowOf(code), "right"));
    const seen = () => chart.visible.flatMap((bin) => [...(given(output, bin) ?? []), ...(required(output, bin) ?? [])]);
    const yOf = names.length ? rowOf : chart.scale(seen(), top, height);
    const { strip } = chart;
    chart.fill(hatching, (_, index) => isMute(strip, index, output) && [top, top + height]);
    chart.fill(colour("expected"), (bin) => thick(required(output, bin), yOf, 6));
    for (const side of [0, 1]) {
      chart.fill(colour("actual"), (bin) => {
        const codes = given(output, bin);
        return codes && thick([codes[side], codes[side]], yOf, 1);
      });
    }
  };
  return { name: titled(output), height: 15 * names.length || 54, draw };
}

/** @type {(kind: number, name: string) => Lane} */
function countLane(kind, name) {
  const style = colour(kind === FAILED ? "fail" : "faint");
  return { name, height: 11, draw: (chart, top, height) => chart.fill(style, (bin) => bin.n[kind] > 0 && [top, top + height]) };
}

/**
 * Names that each begin at a time, in order.
 * @type {(name: string, starts: [number, string][]) => Lane[]}
 */
function labelLanes(name, starts) {
  /** @type {Lane["draw"]} */
  const draw = (chart, top, height) =>
    starts.forEach(([start, label], index) => {
      const [left, right] = [Math.max(chart.from, start), Math.min(chart.to, starts[index + 1]?.[0] ?? end)].map((time) => chart.xOf(time));
      const isNamed = right - left >= 6 * label.length + 4 && (name === "profile" || start >= chart.from);
      if (isNamed) chart.write(label, left + 4, top + height / 2 + 1, "left", right - left - 4);
      if (chart.from <= start && start <= chart.to) Object.assign(chart.pen, { fillStyle: colour("ink") }).fillRect(left, top, 1, height);
    });
  return starts.length ? [{ name, height: 16, draw }] : [];
}

/** @type {(bed: number) => Lane[]} */
function lanesOf(bed) {
  /** @type {[number, string][]} */
  const findings = about.scenes.map((scene, index) => [scene.seconds, String(index + 1)]);
  return [
    ...labelLanes("profile", about.profiles),
    ...about.vitals.flatMap((vital, sensor) => (vital.shown && vital.bed === bed ? [vitalLane(sensor, 54)] : [])),
    ...about.outputs.filter((output) => output.bed === bed).map(outputLane),
    ...labelLanes("findings", findings.sort((a, b) => a[0] - b[0])),
    ...about.counts.filter(([kind]) => kind === FAILED || whole.bins.some((bin) => bin.n[kind] > 0)).map(([kind, name]) => countLane(kind, name)),
  ];
}

const canvas = /** @type {HTMLCanvasElement} */ (element("timeline"));
const beds = /** @type {HTMLSelectElement} */ (element("bed"));
const timeline = new Chart(canvas, lanesOf(0), { from: 0, to: end, seconds: null });
/** @type {number | null} The moment that the reader chose, which outlasts one that is only pointed at. */
let chosen = null;
/** @type {number | null} The pixel at which a drag began. */
let anchor = null;

/** @param {number} time */
function describe(time) {
  const { strip } = timeline;
  const index = indexOf(strip, time);
  const bin = strip.bins[index];
  /** @type {(ends: Extent, of: {unit: string, names?: [number, string][]}) => string} */
  const spell = (ends, { unit, names }) =>
    ends ? `${[...new Set(ends.map((code) => names?.find((it) => it[0] === code)?.[1] ?? String(code)))].join(" to ")} ${unit}`.trim() : "none";
  const outputs = about.outputs
    .filter((output) => output.bed === beds.selectedIndex)
    .map((it) => `${it.name} ${isMute(strip, index, it) ? "silent, last " : ""}${spell(given(it, bin), it)}${required(it, bin) ? ` (required: ${spell(required(it, bin), it)})` : ""}`);
  const vitals = about.vitals.flatMap((vital, sensor) => {
    const sent = bin.v[sensor][1] === 0 && isSilent(strip, index, sensor) ? "silent" : spell(bin.v[sensor][0], vital);
    const truth = bin.t?.[sensor] ? ` (true: ${spell(bin.t[sensor], vital)})` : "";
    return vital.shown && vital.bed === beds.selectedIndex ? [`${vital.name} ${sent}${truth}`] : [];
  });
  const cases = `${bin.n[FAILED]} of ${bin.n[PERIODIC] + bin.n[ON_DEMAND]} cases failed in this step`;
  return `${clock(time, strip.width < 1 ? 1 : 0)}: ${outputs.join(", ")}; ${cases}. Sent: ${vitals.join(", ")}.`;
}

/** @param {number | null} moment */
function mark(moment) {
  timeline.moment = moment;
  timeline.draw();
  element("span").textContent = `${clock(timeline.from)} to ${clock(timeline.to)}, in steps of ${timeline.strip.width} s`;
  element("readout").textContent = moment === null ? "" : describe(moment);
  canvas.ariaValueNow = String(moment ?? 0);
  canvas.ariaValueText = element("readout").textContent;
}

/** @type {(centre: number, span: number) => void} */
function show(centre, span) {
  span = Math.min(end, Math.max(span, 8 * stripOf(centre, centre).width));
  timeline.from = clamp(centre - span / 2, 0, end - span);
  timeline.to = timeline.from + span;
  mark(chosen);
}

const span = () => timeline.to - timeline.from;
const isInView = () => chosen !== null && timeline.from <= chosen && chosen <= timeline.to;
const pivot = () => (isInView() ? (chosen ?? 0) : (timeline.from + timeline.to) / 2);

/** @param {number} moment */
function choose(moment) {
  chosen = clamp(moment, 0, end);
  if (isInView()) mark(chosen);
  else show(chosen, span());
}

/** @param {Scene} scene */
function showScene(scene) {
  beds.selectedIndex = scene.bed;
  Object.assign(timeline, { lanes: lanesOf(scene.bed), from: scene.from, to: scene.to });
  choose(scene.seconds);
}

/** @type {(bin: Bin) => boolean} */
const hasFailed = (bin) => bin.n[FAILED] > 0;
/** Each finding, and each failed case after three seconds without one. */
const failures = [...whole.bins.keys()]
  .filter((index) => hasFailed(whole.bins[index]) && about.scenes.every((it) => indexOf(whole, it.seconds) !== index))
  .filter((index) => !whole.bins.slice(Math.max(0, index - Math.ceil(3 / whole.width)), index).some(hasFailed))
  .map((index) => Math.min(end, startOf(whole, index + 0.5)))
  .concat(about.scenes.map((scene) => scene.seconds))
  .sort((a, b) => a - b);

function showNextFailure() {
  chosen = failures.find((time) => time > (chosen ?? -1)) ?? failures[0];
  const scene = about.scenes.find((it) => it.seconds === chosen);
  if (scene) showScene(scene);
  else show(chosen, Math.max(120, 60 * whole.width));
}

/** @param {number} steps */
const step = (steps) => choose(pivot() + steps * Math.max(timeline.strip.width, span() / 200));
/** @type {Record<string, () => void>} By the id of a button, or by a key. */
const actions = {
  "zoom-in": () => show(pivot(), span() / 2),
  "zoom-out": () => show(pivot(), span() * 2),
  earlier: () => show(timeline.from, span()),
  later: () => show(timeline.to, span()),
  back: () => step(-1),
  forward: () => step(1),
  failure: showNextFailure,
  reset: () => show(0, end),
};
/** @type {Record<string, () => void>} */
const keys = {
  "+": actions["zoom-in"],
  "-": actions["zoom-out"],
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  PageUp: () => step(-20),
  PageDown: () => step(20),
  Home: () => choose(0),
  End: () => choose(end),
};
Object.entries(actions).forEach(([id, action]) => (element(id).onclick = action));
element("failure").hidden = failures.length === 0;
beds.onchange = () => {
  timeline.lanes = lanesOf(beds.selectedIndex);
  mark(chosen);
};
canvas.ondblclick = actions.reset;
canvas.onkeydown = (event) => {
  if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
};
canvas.onpointerdown = (event) => {
  anchor = event.offsetX;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  mark(timeline.timeOf(event.offsetX));
  timeline.pen.fillStyle = "rgb(8 48 107 / 0.15)";
  if (anchor !== null) timeline.pen.fillRect(anchor, 0, event.offsetX - anchor, canvas.clientHeight - AXIS);
};
canvas.onpointerup = (event) => {
  const [first, last] = [anchor ?? event.offsetX, event.offsetX];
  anchor = null;
  // A finger slips a little.
  if (Math.abs(last - first) < 10) choose(timeline.timeOf(last));
  else show((timeline.timeOf(first) + timeline.timeOf(last)) / 2, Math.abs(timeline.timeOf(last) - timeline.timeOf(first)));
};
canvas.onpointerleave = canvas.onpointercancel = () => {
  anchor = null;
  mark(chosen);
};

const scenes = about.scenes.map((scene, index) => {
  element(`show-${index}`).onclick = (event) => {
    event.preventDefault();
    showScene(scene);
    canvas.focus();
  };
  const lanes = [...scene.vitals.map((sensor) => vitalLane(sensor, 36)), ...scene.outputs.map((it) => outputLane(about.outputs[it]))];
  return new Chart(/** @type {HTMLCanvasElement} */ (element(`scene-${index}`)), lanes, scene);
});
window.onresize = () => {
  scenes.forEach((scene) => scene.draw());
  mark(chosen);
};
window.dispatchEvent(new Event("resize"));
