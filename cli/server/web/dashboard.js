// The dashboard. Users' names reach the page only as text nodes: dygraphs writes its labels as
// HTML, so its series are numbered and the legends are made here.
"use strict";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a",
                 "#8c564b", "#7f7f7f", "#9a9a00", "#b2182b", "#222222"];
const MOST_ROWS = 200, REFRESH_MILLISECONDS = 5000;
const SHARE_SPAN = 200; // decisions over which a share is taken, at least

const element = (id) => document.getElementById(id);
const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const figure = (number) => (number === null ? "–" : String(Number(number.toPrecision(3))));
const charts = new Map();
let latestRefresh = 0;

// Even when hidden, dygraphs' legend sets inline styles, which the page's policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function labelled(name, colour, remark = "") {
  const swatch = make("span");
  swatch.className = "swatch";
  swatch.style.background = colour ?? "none";
  return make("span", swatch, make("bdi", name), remark);
}

async function get(path) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(path, {headers: token ? {Authorization: `Bearer ${token}`} : {}});
  element("login").hidden = reply.status !== 401;
  if (reply.status === 401)
    throw new Error(token ? "That is not the server's token." : "This server needs its token.");
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.error);
  return body;
}

function duration(seconds) {
  const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(
    ([, length]) => seconds >= 2 * length) ?? ["second", 1];
  const count = figure(size > 1 || seconds > 10 ? Math.floor(seconds / size) : seconds);
  return `${count} ${unit}${count === "1" ? "" : "s"}`;
}

function winnerOf({winner, leader, confidence, withheld, settings}) {
  const sure = confidence > 0.999 ? "over 99.9%" : percent(Math.floor(1000 * confidence) / 1000);
  if (winner !== null)
    return [`${winner} is the winner`,
            `Over the decisions so far it beats every other arm, with ${sure} confidence.`];
  if (leader === null) {
    const window = duration(settings.window_seconds);
    return ["No results yet", `A decision counts once its window of ${window} has closed.`];
  }
  return ["No winner yet", `${leader} leads so far, but ${withheld}.`];
}

function limitsOf({age_seconds, ceiling, settings}) {
  return `The experiment has run for ${duration(age_seconds)}, and wait_seconds is ` +
    `${duration(settings.wait_seconds)}. No rule can allow for a kind of reward that it has never ` +
    "seen: one that takes longer than the experiment has run, or a rare one far above " +
    `${figure(ceiling)}. If you expect one, say so in the settings wait_seconds and range.`;
}

function showStatus(status, arms, colours) {
  [element("winner").textContent, element("explanation").textContent] = winnerOf(status);
  element("limits").textContent = limitsOf(status);
  element("counts").replaceChildren(...["decisions", "rewards", "pending", "late", "refused"].map(
    (key) => make("div", make("dt", key), make("dd", whole(status[key])))));
  element("arms").replaceChildren(...arms.slice(0, MOST_ROWS).map(([name, arm]) => {
    const share = status.closed ? percent(arm.decisions / status.closed) : "–";
    const cells = [labelled(name, colours.get(name)), whole(arm.decisions), share, figure(arm.mean),
                   figure(arm.estimate), arm.interval.map(figure).join(" to ")];
    return make("tr", ...cells.map((cell) => make("td", cell)));
  }));
  element("footnote").textContent =
    `The table covers decisions whose window has closed: ${whole(status.closed)} so far. ` +
    "The weighted estimate allows for when, and to whom, each arm was shown." +
    (arms.length > MOST_ROWS ? ` Only the ${MOST_ROWS} most chosen arms are listed.` : "");
}

// A point holds only the most chosen arms.
const armAt = (point, name) => (Object.hasOwn(point.arms, name) ? point.arms[name] : null);

function shareRows(points, names) {
  let start = -1;
  return points.map((point) => {
    while (points[start + 1].closed <= point.closed - SHARE_SPAN) start++;
    const earlier = points[start];
    return [new Date(1000 * point.time), ...names.map((name) => {
      const now = armAt(point, name), before = earlier ? armAt(earlier, name) : {decisions: 0};
      const span = point.closed - (earlier?.closed ?? 0);
      return now && before ? (now.decisions - before.decisions) / span : null;
    })];
  });
}

function rewardRows(points, names) {
  return points.map((point) => [new Date(1000 * point.time), ...names.map((name) => {
    const arm = armAt(point, name);
    return arm && arm.estimate !== null ? [arm.interval[0], arm.estimate, arm.interval[1]] : null;
  })]);
}

// Early intervals span the whole range, and would flatten the rest.
function rewardRange(rows) {
  const latest = rows.at(-1).slice(1).filter(Boolean).flat();
  const low = Math.min(...latest), high = Math.max(...latest), margin = (high - low) / 2;
  return [low < 0 ? low - margin : Math.max(low - margin, 0), high + margin];
}

function drawChart(id, rows, colours, format, options) {
  const showLegend = (row) => element(`${id}-legend`).replaceChildren(
    ...[...colours].map(([name, colour], index) => {
      const value = row[index + 1];
      return labelled(name, colour, value === null ? "" : `: ${format(value)}`);
    }));
  const settings = {
    ...options,
    labels: ["time", ...[...colours].map((_, index) => `arm ${index}`)],
    colors: [...colours.values()],
    strokeWidth: 2,
    gridLineColor: "#e6e9ef",
    highlightCallback: (event, time, points, row) => showLegend(rows[row]),
    unhighlightCallback: () => showLegend(rows.at(-1)),
  };
  if (charts.has(id)) charts.get(id).updateOptions({...settings, file: rows});
  else charts.set(id, new Dygraph(element(id), rows, settings));
  showLegend(rows.at(-1));
}

function showCharts(points, colours) {
  element("charts").hidden = points.length < 2;
  if (points.length < 2) return;
  const names = [...colours.keys()], rewards = rewardRows(points, names);
  drawChart("share", shareRows(points, names), colours, percent, {
    valueRange: [0, 1.02],
    axes: {y: {axisLabelFormatter: (share) => `${Math.round(100 * share)}%`}},
  });
  drawChart("reward", rewards, colours,
            ([low, middle, high]) => `${figure(middle)} (${figure(low)} to ${figure(high)})`,
            {customBars: true, valueRange: rewardRange(rewards),
             axes: {y: {axisLabelFormatter: figure}}});
}

function showChooser(names, chosen) {
  const list = element("experiments");
  if (list.length !== names.length) list.replaceChildren(...names.map((name) => new Option(name)));
  list.value = chosen;
  element("chooser").hidden = false;
}

async function load(isStale) {
  const names = (await get("v1/experiments")).experiments.sort();
  if (names.length === 0)
    throw new Error("There is no experiment yet. POST /v1/experiments/NAME/decide makes one.");
  const name = names.find((known) => `#${known}` === location.hash) ?? names[0];
  const [status, {points}] =
    await Promise.all([get(`v1/experiments/${name}`), get(`v1/experiments/${name}/history`)]);
  if (isStale()) return;
  const arms = Object.entries(status.arms).sort(([, a], [, b]) => b.decisions - a.decisions);
  const charted = arms.slice(0, COLOURS.length).map(([arm]) => arm).sort();
  const colours = new Map(charted.map((arm, index) => [arm, COLOURS[index]]));
  element("experiment").hidden = false;
  showChooser(names, name);
  showStatus(status, arms, colours);
  showCharts(points, colours);
}

async function refresh() {
  const own = ++latestRefresh;
  try {
    await load(() => own !== latestRefresh);
    element("notice").textContent = "";
  } catch (error) {
    element("notice").textContent = error.message;
  }
}

element("experiments").addEventListener("change", (event) => (location.hash = event.target.value));
element("login").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", element("token").value.trim());
  refresh();
});
addEventListener("hashchange", () => {
  charts.forEach((chart) => chart.resetZoom());
  refresh();
});
setInterval(() => !document.hidden && element("login").hidden && refresh(), REFRESH_MILLISECONDS);
refresh();
