// Cards, and charts over time. Users' names reach the page only as text nodes: dygraphs, which
// writes markup, is given nothing but numbers.
"use strict";

const OURS = "#1d5fc2", GREY = "#7d8999", ORANGE = "#d9730d", GREEN = "#1a8a5a", RED = "#c23b4b";
const PALETTE = [OURS, "#ee9a3a", "#2fa37a", "#d1566a", "#8a6bc9", "#5bb8dc", "#a8793f", "#e79ac6",
                 "#a5b842"];
const GRID = "#e6e9ee", INK = "#1b2430", SHADE = "#1d5fc222";
const PAPER_WIDTH = 700; // pixels

const isNumber = (value) => typeof value === "number";
const last = (list) => list[list.length - 1];

function written(value, digits = 4) {
  if (!isNumber(value)) return "–";
  const size = Math.abs(value);
  const text = size >= 1e9 || (size > 0 && size < 1e-4)
    ? value.toExponential(2).replace(/\.?0+e/, "e").replace("e+", "e")
    : (value + 0).toLocaleString("en-US", size >= 10 ** digits ? {maximumFractionDigits: 0}
                                                               : {maximumSignificantDigits: digits});
  return text.replace(/-/g, "−");
}

function brief(value) {
  const size = Math.abs(value);
  if (size < 1e5 || size >= 1e12) return written(value, 6);
  return value.toLocaleString("en-US", {notation: "compact", maximumSignificantDigits: 5})
    .replace("-", "−");
}

const percent = (part) => isNumber(part) ? `${+(100 * part).toFixed(1)}%` : "–";

// Round numbers from `low` to `high`, about `count` of them.
function ticks(low, high, count) {
  const rough = (high - low) / count, unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9), length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({length: Math.min(length, 12) || 0}, (_, i) => (first + i) * step);
}

function add(parent, tag, className = "", text = "") {
  const child = parent.appendChild(document.createElement(tag));
  if (className) child.className = className;
  child.textContent = text;
  return child;
}

function tiles(...figures) {
  for (const [label, value, format = written] of figures.filter((pair) => isNumber(pair[1]))) {
    const tile = add(document.getElementById("tiles"), "div");
    add(tile, "dt", "", label);
    add(tile, "dd", "", format(value));
  }
}

function card(id, title, note) {
  const section = add(document.getElementById("charts"), "section");
  section.id = id;
  add(section, "h2", "", title);
  add(section, "p", "note", note);
  return section;
}

// Long names tend to differ at their ends, so it is the middle that gives way.
function addName(parent, name, className = "") {
  const letters = [...name], holder = add(parent, "span", `name ${className}`);
  holder.title = name;
  add(holder, "span", "", letters.slice(0, -5).join(""));
  add(holder, "span", "", letters.slice(-5).join(""));
}

// Returns the element for the entry's value.
function addKey(legend, name, colour, shape = "") {
  const entry = add(legend, "span");
  add(entry, "i", `key ${shape}`).style.color = colour;
  addName(entry, name);
  return add(entry, "b");
}

// ---- Charts over time ----

const plots = []; // drawn once every card has its place, and so its width

// The first rounds of a running mean swing so far that they would flatten the rest.
function settledRange(rows) {
  const from = rows.length < 30 ? 0 : Math.floor(rows.length / 12);
  const values = rows.slice(from).flatMap((row) => row.slice(1)).filter(isNumber);
  const low = Math.min(...values), high = Math.max(...values), margin = (high - low) / 8;
  return high > low ? [low >= 0 ? Math.max(low - margin, 0) : low - margin, high + margin] : null;
}

// Each line then begins where it comes into that range for good.
function hideFirstSwings(rows, [low, high]) {
  for (let k = 1; k < rows[0].length; k++) {
    const end = rows.findLastIndex((row) => isNumber(row[k]) && (row[k] < low || row[k] > high));
    for (let i = 0; i < end; i++) rows[i][k] = null;
  }
}

function writtenDate(date) {
  return date.toISOString().replace(/(T00:00)?:00\.000Z|\.000Z|Z/, "").replace("T", " ");
}

// dygraphs would leap from single years to decades.
function dateTicks(from, to, pixels, ...more) {
  const [first, final] = [from, to].map((time) => new Date(time).getUTCFullYear());
  if (final - first < 3) return Dygraph.dateTicker(from, to, pixels, ...more);
  return ticks(first + 1, final, Math.min(pixels / 50, final - first - 1))
    .map((year) => ({v: new Date(0).setUTCFullYear(year), label: String(year)}));
}

// Each edge is [x, y].
function shade(canvas, graph, [lower, upper]) {
  canvas.beginPath();
  for (const [x, y] of [...lower, ...upper.toReversed()]) canvas.lineTo(...graph.toDomCoords(+x, y));
  canvas.fillStyle = SHADE;
  canvas.fill();
}

// `axis` is {name, values, dates}; each series is {name, values, colour, dashed, thin, bold, dots,
// edge}. What lies between two edges is shaded.
function timeChart(id, title, note, axis, allSeries,
                   {stacked, settles, logarithmic, format = written} = {}) {
  const series = allSeries.filter((one) => one.values?.some(isNumber));
  const rows = axis.values
    .map((x, i) => [axis.dates ? new Date(1000 * x) : x, ...series.map((one) => one.values[i])])
    .filter((row, i) => row.slice(1).some(isNumber) && axis.values[i] !== axis.values[i - 1]);
  if (rows.length === 0) return;
  const section = card(id, title, note);
  const plot = add(section, "div", "plot");
  plot.setAttribute("role", "img");
  plot.setAttribute("aria-label", title);
  const legend = add(section, "div", stacked && series.length > 3 ? "legend columns" : "legend");
  const when = add(legend, "span", "when");
  const cells = series.map((one) =>
    addKey(legend, one.name, one.colour, stacked ? "area" : one.dashed ? "dashed" : one.dots ? "dot" : ""));
  const show = ([x, ...values]) => {
    when.textContent = axis.dates ? `${writtenDate(x)}:` : `${axis.name} ${written(x, 9)}:`;
    cells.forEach((cell, k) => cell.textContent = (stacked ? percent : format)(values[k]));
  };
  show(last(rows));

  // dygraphs paints its last series on top, and stacks it lowest; ours belongs in both places.
  const drawn = series.toReversed(), labels = drawn.map((_, k) => `s${k}`);
  const {mousedown, dblclick, willDestroyContextMyself} = Dygraph.defaultInteractionModel;
  const edges = series.flatMap((one, k) => one.edge ? [rows.map((row) => [row[0], row[k + 1]])] : []);
  const options = {
    underlayCallback: (canvas, area, graph) => edges.length === 2 && shade(canvas, graph, edges),
    labels: ["x", ...labels],
    series: Object.fromEntries(drawn.map((one, k) => [labels[k], {
      color: one.colour,
      ...one.dots && {drawPoints: true, pointSize: 2},
      strokeWidth: stacked || one.dots ? 0 : one.bold || one.colour === OURS ? 2.4 : one.thin ? 1 : 1.6,
      strokePattern: one.dashed ? [6, 4] : null,
    }])),
    legend: "never",
    labelsUTC: true,
    xlabel: axis.dates ? undefined : axis.name,
    stackedGraph: Boolean(stacked),
    fillAlpha: 1,
    logscale: Boolean(logarithmic),
    includeZero: !settles && !logarithmic && edges.length === 0,
    valueRange: stacked ? [0, 1.001] : settles ? settledRange(rows) : null,
    drawPoints: rows.length <= (stacked ? 1 : 12),
    pointSize: 3,
    rightGap: 14,
    gridLineColor: GRID,
    gridLineWidth: 1,
    axisLineColor: "#b9c1cc",
    axes: {
      x: axis.dates ? {drawGrid: false, pixelsPerLabel: 62, ticker: dateTicks}
                    : {drawGrid: false, pixelsPerLabel: 56, axisLabelFormatter: (x) => x % 1 ? "" : brief(x)},
      y: {axisLabelFormatter: (y) => (stacked || format === percent ? percent : brief)(y), pixelsPerLabel: 30, axisLabelWidth: 46},
    },
    interactionModel: {mousedown, dblclick, willDestroyContextMyself}, // a finger scrolls the page
    highlightCallback: (event, x, points, row) => show(rows[row]),
    unhighlightCallback: () => show(last(rows)),
  };
  const data = rows.map(([x, ...values]) => [x, ...values.reverse()]);
  if (settles && options.valueRange) hideFirstSwings(data, options.valueRange);
  plots.push(() => new Dygraph(plot, data, options));
}

function sharesChart(title, note, axis, shares, noun) {
  if (!shares || shares.names.length + shares.others < 2) return;
  const series = shares.names.map((name, k) => ({name, values: shares.values[k], colour: PALETTE[k]}));
  const rest = axis.values.map((_, i) => isNumber(shares.values[0]?.[i])
    ? Math.max(shares.values.reduce((left, values) => left - values[i], 1), 0) : null);
  if (shares.others > 0)
    series.push({name: `${written(shares.others)} other ${noun}${shares.others > 1 ? "s" : ""}`,
                 values: rest, colour: "#d3d8e0"});
  timeChart("shares", title, note, axis, series, {stacked: true});
}

// A narrow scale loses each label that would touch the one before it.
function thinScales() {
  for (const scale of document.querySelectorAll(".scale")) {
    let taken = -Infinity;
    for (const label of scale.children) {
      const {left, right} = label.getBoundingClientRect(), fits = left > taken + 6;
      label.style.visibility = fits ? "" : "hidden";
      if (fits) taken = right;
    }
  }
}

function drawPlots() {
  plots.forEach((draw) => draw());
  thinScales();
  addEventListener("resize", thinScales);
  // A canvas that is redrawn for printing comes out blank, so paper gets the screen's layout, shrunk.
  const main = document.querySelector("main");
  addEventListener("beforeprint", () => {
    main.style.setProperty("--screen-width", `${main.offsetWidth}px`);
    main.style.setProperty("--paper-zoom", Math.min(PAPER_WIDTH / main.offsetWidth, 1));
  });
}
