// The dashboard. Users' names reach the page only as text nodes: dygraphs writes its labels as
// HTML, so its series are numbered and the legends are made here.
"use strict";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a",
                 "#8c564b", "#7f7f7f", "#9a9a00", "#b2182b", "#222222"];
const GAIN = "#007a59", LOSS = "#b2182b", GREY = "#566072", ALARM = "#f0b429";
const MOST_ROWS = 200, REFRESH_MILLISECONDS = 5000;
const SHARE_SPAN = 200; // decisions over which a share is taken, at least

const element = (id) => document.getElementById(id);
const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const figure = (number) => (number === null ? "–" : String(Number(number.toPrecision(3))));
const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + figure(Math.abs(number));
const charts = new Map();
let latestRefresh = 0;

// Even when hidden, dygraphs' legend sets inline styles, which the page's policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function styled(className, style, ...children) {
  const made = make("span", ...children);
  made.className = className;
  Object.assign(made.style, style);
  return made;
}

function labelled(name, colour, remark = "") {
  return make("span", styled("swatch", {background: colour ?? "none"}), make("bdi", name), remark);
}

// Draws an interval on a scale from `from` to `to`.
function bar({estimate, interval: [low, high]}, [from, to], colour, ...marks) {
  const place = (value) => 100 * Math.min(Math.max((value - from) / (to - from), 0), 1);
  return styled("bar", {color: colour}, ...marks,
                styled("band", {left: `${place(low)}%`, right: `${100 - place(high)}%`}),
                estimate === null ? "" : styled("dot", {left: `${place(estimate)}%`}));
}

const ends = (...labels) => styled("ends", {}, ...labels.map((label) => make("span", label)));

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

const colourOfLift = ({interval: [low, high]}) => (low > 0 ? GAIN : high < 0 ? LOSS : GREY);

// The headline claims only what the interval proves.
function liftOf({lift, closed, settings}) {
  const {control, decisions, received, baseline, estimate, per, interval: [low, high]} = lift;
  const rival = () => (control === null ? ["choosing at random"]
                                        : ["always showing “", make("bdi", control), "”"]);
  if (closed === 0) {
    const window = duration(settings.window_seconds);
    return [["No results yet"], [`A decision counts once its window of ${window} has closed.`]];
  }
  if (decisions === 0)
    return [["Nothing yet to compare with ", ...rival()],
            [control === null ? "The comparison starts with the next decision that closes."
                              : "No decision that counts toward lift has offered that arm."]];
  const headline = low > 0 ? "The experiment has earned more than "
                 : high < 0 ? "The experiment has earned less than " : "No proven difference from ";
  const share = baseline > 0 ? ` (${signed(Math.round(100 * estimate / baseline))}%)` : "";
  const total = per === "decision" ? `, or about ${signed(estimate * decisions)} in all` : "";
  const span = decisions < closed ? `${whole(decisions)} of the ${whole(closed)}` : whole(decisions);
  return [[headline, ...rival()], [
    `Over ${span} decision${closed === 1 ? "" : "s"} it earned ${figure(received)} per ${per}. `,
    ...(estimate === null ? [] : [
      "The best guess is that ", ...rival(), ` would have earned ${figure(baseline)}, which makes ` +
        `the lift ${signed(estimate)}${share}${total}. `]),
    `With 95% confidence the lift is between ${signed(low)} and ${signed(high)} per ${per}.`]];
}

function showLift(status) {
  const {lift, age_seconds} = status, [headline, words] = liftOf(status);
  element("lift").replaceChildren(...headline);
  element("lift-words").replaceChildren(...words);
  const reach = 1.1 * Math.max(...lift.interval.map(Math.abs));
  element("lift-bar").replaceChildren(...(lift.decisions === 0 ? [] : [
    bar(lift, [-reach, reach], colourOfLift(lift), styled("zero", {left: "50%"})),
    ends("less", "the same", "more")]));
  element("lift-note").textContent = [
    lift.decisions > 0 && !lift.settled &&
      `This is provisional: after ${duration(age_seconds)}, slower rewards could still change it.`,
    lift.control === null && "To compare with what you showed before, name that arm in the setting control.",
  ].filter(Boolean).join(" ");
}

function winnerOf({winner, leader, confidence, withheld, settings}) {
  const sure = confidence > 0.999 ? "over 99.9%" : percent(Math.floor(1000 * confidence) / 1000);
  if (winner !== null)
    return [`${winner} is the winner`,
            `Over the decisions so far it beats every other arm, with ${sure} confidence.`];
  if (leader === null) return ["", ""];
  return ["No winner yet", `${leader} leads so far, but ${withheld}.`];
}

function limitsOf({age_seconds, ceiling, settings}) {
  return `The experiment has run for ${duration(age_seconds)}, and wait_seconds is ` +
    `${duration(settings.wait_seconds)}. No rule can allow for a kind of reward that it has never ` +
    "seen: one that takes longer than the experiment has run, or a rare one far above " +
    `${figure(ceiling)}. If you expect one, say so in the settings wait_seconds and range.`;
}

// One scale for all the arms. A few wide intervals run off it, or they would flatten the rest.
function scaleOf(arms) {
  const known = arms.filter((arm) => arm.estimate !== null);
  if (known.length === 0) return null;
  const widths = known.map(({interval: [low, high]}) => high - low).sort((a, b) => a - b);
  const reach = 2 * widths[widths.length >> 1];
  return [Math.min(...known.map((arm) => Math.max(arm.interval[0], arm.estimate - reach))),
          Math.max(...known.map((arm) => Math.min(arm.interval[1], arm.estimate + reach)))];
}

function showStatus(status, arms, colours) {
  const listed = arms.slice(0, MOST_ROWS), scale = scaleOf(listed.map(([, arm]) => arm));
  element("scale").replaceChildren(scale ? ends(...scale.map(figure)) : "");
  [element("winner").textContent, element("explanation").textContent] = winnerOf(status);
  element("limits").textContent = limitsOf(status);
  element("counts").replaceChildren(...["decisions", "rewards", "pending", "late", "refused"].map(
    (key) => make("div", make("dt", key), make("dd", whole(status[key])))));
  element("arms").replaceChildren(...listed.map(([name, arm]) => {
    const share = status.closed ? percent(arm.decisions / status.closed) : "–";
    const label = labelled(name, colours.get(name), name === status.lift.control ? " (control)" : "");
    const cells = [label, whole(arm.decisions), share, figure(arm.mean), figure(arm.estimate),
                   arm.interval.map(figure).join(" to "),
                   scale ? bar(arm, scale, colours.get(name) ?? GREY) : ""];
    return make("tr", ...cells.map((cell) => make("td", cell)));
  }));
  element("footnote").textContent =
    `The table covers decisions whose window has closed: ${whole(status.closed)} so far. ` +
    "The weighted estimate allows for when, and to whom, each arm was shown." +
    (status.lift.per === "slot" ? " It is an arm's mean over the slots, good and bad alike." : "") +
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

// Points from before the control was last changed measured another thing.
function liftRows(points, control) {
  return points.map(({time, lift}) => [
    new Date(1000 * time),
    lift?.control === control && lift.estimate !== null
      ? [lift.interval[0], lift.estimate, lift.interval[1]] : null]);
}

// The times between which the count of alarms rose, in milliseconds.
function alarmSpans(points) {
  return points.flatMap((point, index) => (point.alarms > points[index - 1]?.alarms
    ? [[1000 * points[index - 1].time, 1000 * point.time]] : []));
}

function showAlarms(count, spans) {
  const latest = spans.length ? ` (last noticed around ${new Date(spans.at(-1)[1]).toLocaleString()})` : "";
  element("alarms").textContent = !count ? "" :
    `What pays seems to have changed ${count === 1 ? "once" : `${whole(count)} times`}${latest}. ` +
    "The learner explores afresh after each such alarm, and the charts mark them in amber. " +
    "The figures here cover the whole experiment.";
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

function showCharts(points, colours, lift, alarms) {
  element("charts").hidden = points.length < 2;
  if (points.length < 2) return;
  const underlayCallback = (canvas, area, chart) => {
    canvas.fillStyle = ALARM;
    for (const [from, to] of alarms.map((span) => span.map((time) => chart.toDomXCoord(time))))
      canvas.fillRect(from, area.y, Math.max(to - from, 2), area.h);
  };
  const withBands = (id, rows, series, valueRange, number) => drawChart(
    id, rows, series, ([low, mid, high]) => `${number(mid)} (${number(low)} to ${number(high)})`,
    {customBars: true, valueRange, underlayCallback, axes: {y: {axisLabelFormatter: number}}});
  const names = [...colours.keys()], rewards = rewardRows(points, names);
  const [low, high] = lift.interval, margin = high - low;
  withBands("gain", liftRows(points, lift.control), new Map([["Lift", colourOfLift(lift)]]),
            [Math.min(low, 0) - margin, Math.max(high, 0) + margin], signed);
  drawChart("share", shareRows(points, names), colours, percent, {
    valueRange: [0, 1.02],
    underlayCallback,
    axes: {y: {axisLabelFormatter: (share) => `${Math.round(100 * share)}%`}},
  });
  withBands("reward", rewards, colours, rewardRange(rewards), figure);
}

function showChooser(names, chosen) {
  const list = element("experiments");
  if ([...list.options].map((option) => option.value).join() !== names.join())
    list.replaceChildren(...names.map((name) => new Option(name)));
  list.value = chosen;
  element("chooser").hidden = false;
}

async function load(isStale) {
  const names = (await get("v1/experiments")).experiments.sort();
  if (names.length === 0) {
    element("experiment").hidden = element("chooser").hidden = true;
    throw new Error("There is no experiment yet. POST /v1/experiments/NAME/decide makes one.");
  }
  const name = names.find((known) => `#${known}` === location.hash) ?? names[0];
  const [status, {points}] =
    await Promise.all([get(`v1/experiments/${name}`), get(`v1/experiments/${name}/history`)]);
  if (isStale()) return;
  const arms = Object.entries(status.arms).sort(([, a], [, b]) => b.decisions - a.decisions);
  const charted = arms.slice(0, COLOURS.length).map(([arm]) => arm).sort();
  const colours = new Map(charted.map((arm, index) => [arm, COLOURS[index]]));
  element("experiment").hidden = false;
  showChooser(names, name);
  showLift(status);
  showStatus(status, arms, colours);
  const alarms = alarmSpans(points);
  showAlarms(status.alarms, alarms);
  showCharts(points, colours, status.lift, alarms);
  dispatchEvent(new CustomEvent("shown", {detail: {name, status}}));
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
