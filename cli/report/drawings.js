
// ---- Rows of bars, or of points with intervals ----

// Each row is {name, value, interval, remark, kind, colour}. `mark` is a value to rule a line at.
function rowChart(id, title, note, allRows, {bars, mark} = {}) {
  const rows = allRows.filter((row) => isNumber(row.value));
  if (rows.length === 0) return;
  const values = [...rows.flatMap((row) => [row.value, ...row.interval ?? []]), bars ? 0 : mark]
    .filter(isNumber);
  const least = Math.min(...values), most = Math.max(...values);
  const margin = most > least ? (bars ? 0 : (most - least) / 20) : Math.abs(most) / 10 || 1;
  const low = least - margin, high = most + margin;
  const share = (length) => `${100 * length / (high - low)}%`;
  const put = (track, className, from, to) => Object.assign(
    add(track, "i", className).style, {left: share(from - low)},
    isNumber(to) && {width: share(to - from)});

  const grid = add(card(id, title, note), "div", "rows");
  grid.style.gridTemplateRows = `repeat(${rows.length}, auto) 20px`;
  grid.style.maxHeight = `${64 * rows.length + 20}px`;
  for (const {name, value, interval, remark, kind = "", colour = ""} of rows) {
    addName(grid, name, kind);
    const track = add(grid, "span", `track ${kind}`);
    track.style.color = colour;
    if (isNumber(mark)) put(track, "mark", mark);
    if (interval) {
      put(track, "span", ...interval);
      track.title = `from ${written(interval[0])} to ${written(interval[1])}`;
    }
    if (bars) put(track, "bar", Math.min(value, 0), Math.max(value, 0));
    else put(track, "point", value);
    const cell = add(grid, "span", `value ${kind}`, written(value));
    if (remark) add(cell, "small", "", ` ${remark}`);
  }
  add(grid, "span");
  const scale = add(grid, "span", "scale");
  for (const tick of ticks(low, high, 4.5))
    add(scale, "span", "", brief(tick)).style.left = share(tick - low);
}

// ---- Drawings in a plane ----

function draw(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

const shortened = (name, most = 18) =>
  [...name].length > most ? `${[...name].slice(0, most - 1).join("")}…` : name;

// A sheet that shows the given spans of x and y. Its methods take points in those units.
function sheet(section, [left, right], [bottom, top], height) {
  const frame = {left: 58, right: 378, top: 18, bottom: 18 + height};
  const svg = draw(section, "svg", {viewBox: `0 0 410 ${height + 60}`, role: "img",
                                    "aria-label": section.firstChild.textContent});
  const at = ([x, y]) => [frame.left + (x - left) / (right - left) * (frame.right - frame.left),
                          frame.bottom - (y - bottom) / (top - bottom) * height];
  const line = (points, style) => draw(svg, "polyline", {
    points: points.map((point) => at(point).map((x) => x.toFixed(1))).join(" "),
    fill: "none", "stroke-linejoin": "round", ...style});
  const dot = (point, r, style) => draw(svg, "circle", {cx: at(point)[0], cy: at(point)[1], r, ...style});
  const label = (point, dx, dy, text, anchor = "middle") => {
    const shape = draw(svg, "text", {x: at(point)[0] + dx, y: at(point)[1] + dy}, text);
    shape.style.textAnchor = anchor;
    return shape;
  };
  const axes = (xName, yName, format, xFormat = format, xCount = 7) => {
    for (const x of ticks(left, right, xCount)) {
      line([[x, bottom], [x, top]], {stroke: GRID});
      label([x, bottom], 0, 16, xFormat(x));
    }
    for (const y of ticks(bottom, top, 7)) {
      line([[left, y], [right, y]], {stroke: GRID});
      label([left, y], -6, 4, format(y), "end");
    }
    label([(left + right) / 2, bottom], 0, 36, xName);
    draw(svg, "text", {transform: `translate(11 ${frame.top + height / 2}) rotate(-90)`}, yName);
  };
  return {line, dot, label, axes};
}

// Each line is {class, scores, colour}, with a score for each of the rising `xs`.
function linesChart(section, xName, xs, lines, xFormat, xCount) {
  const spanOf = (values) => {
    const least = Math.min(...values), most = Math.max(...values);
    const margin = (most - least) / 20 || Math.abs(most) / 10 || 1;
    return [least - margin, most + margin];
  };
  const span = spanOf(xs);
  const {line, dot, axes} = sheet(section, span, spanOf(lines.flatMap((one) => one.scores)), 190);
  axes(shortened(xName, 40), "", brief, xFormat, xCount);
  line(span.map((x) => [x, 0]), {stroke: GREY, "stroke-dasharray": "6 4"});
  const legend = add(section, "div", "legend");
  for (const one of lines) {
    const points = xs.map((x, i) => [x, one.scores[i]]);
    line(points, {stroke: one.colour, "stroke-width": 2.2});
    for (const point of points)
      draw(dot(point, 2.2, {fill: one.colour}), "title", {}, `${xFormat(point[0])}: ${written(point[1])}`);
    if (one.class !== null) addKey(legend, one.class, one.colour);
  }
}

function calibrationChart(groups, event) {
  if (!groups) return;
  const section = card("calibration", "Calibration",
    `Rows are grouped by the probability given that ${event}. On the diagonal, it came true as ` +
    "often as promised.");
  const values = groups.flatMap((group) => [group.predicted, ...group.interval]);
  const least = Math.min(...values), most = Math.max(...values), margin = (most - least) / 20;
  const span = [Math.max(least - margin, 0), Math.min(most + margin, 1)];
  const {line, dot, axes} = sheet(section, span, span, 210);
  axes("predicted", "came true", (part) => `${written(100 * part)}%`);
  line(span.map((x) => [x, x]), {stroke: GREY, "stroke-dasharray": "6 4"});
  for (const {predicted, observed, interval, rows} of groups) {
    line(interval.map((y) => [predicted, y]), {stroke: OURS, "stroke-width": 3, opacity: 0.35});
    draw(dot([predicted, observed], 4, {fill: OURS}), "title", {},
         `${written(rows)} rows: predicted ${percent(predicted)}, came true ${percent(observed)}`);
  }
  const legend = add(section, "div", "legend");
  addKey(legend, "a group, with its 95% interval", OURS, "dot");
  addKey(legend, "perfect", GREY, "dashed");
}

// The corners of a set, in order, in its own coordinates. A box with an infinite end has none.
function outline(set, dim) {
  const [name, numbers = ""] = set.split(":"), [a, b, c = a, d = b] = numbers.split(",").map(Number);
  const cap = name === "simplex" ? 1 : Math.min(a, 1), low = Math.max(1 - 2 * cap, 0);
  const high = Math.min(cap, 1 - cap), p = Math.min(cap, 1 - low - high);
  if (name.endsWith("simplex"))
    return dim === 2 ? [[cap, 1 - cap], [1 - cap, cap]]
      : [[p, high, low], [high, p, low], [low, p, high], [low, high, p], [high, low, p], [p, low, high]];
  if (name === "ball")
    return Array.from({length: 120}, (_, i) => [Math.cos, Math.sin].map((f) => a * f(i * Math.PI / 60)));
  if (name === "box") return [a, b, c, d].every(Number.isFinite) ? [[a, c], [a, d], [b, d], [b, c]] : [];
  return name === "l1" ? [[a, 0], [0, a], [-a, 0], [0, -a]] : [];
}

// The least square that holds the points, and a margin.
function squareAround(points) {
  const spans = [0, 1].map((k) => [Math.min, Math.max].map((f) => f(...points.map((p) => p[k]))));
  const reach = 0.54 * Math.max(...spans.map(([low, high]) => high - low)) || 1;
  return spans.map(([low, high]) => [(low + high) / 2 - reach, (low + high) / 2 + reach]);
}

function pathChart({decisions, unprojected}, later, best, set, names) {
  const dim = decisions[0].length, steps = unprojected.length;
  const flat = dim === 2 ? (w) => w : ([a, b, c]) => [(b - a) / 2, (2 * c - a - b) / Math.sqrt(12)];
  const corners = dim === 2 ? [] : [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(flat);
  const edge = outline(set, dim).map(flat), path = decisions.map(flat);
  const within = [...corners, ...edge, ...path, ...later.map(flat)];

  // A step that flies far off is drawn as far as the frame, so that the set stays large.
  const room = squareAround(within).map(([low, high]) => [1.2 * low - 0.2 * high, 1.2 * high - 0.2 * low]);
  const overshoots = unprojected.flatMap((point, t) => {
    if (!point.every(isNumber)) return [];
    const to = path[t + 1], away = flat(point).map((x, k) => x - to[k]);
    if (Math.hypot(...away) < (room[0][1] - room[0][0]) / 500) return [];
    const part = Math.min(1, ...away.map((d, k) => d ? (room[k][+(d > 0)] - to[k]) / d : 1));
    return [{from: path[t], to, point: to.map((x, k) => x + part * away[k]), whole: part === 1}];
  });

  const section = card("path", "The path of the decisions",
    `The first ${steps === 1 ? "step" : `${steps} steps`}${dim === 3 ? ", on the simplex seen face on" : ""}.` +
    (overshoots.length === 0 ? "" : dim === 3 ? " A step may leave its plane, and is projected back."
                                              : " A step that leaves the set is projected back."));
  const [xs, ys] = squareAround([...within, ...overshoots.map((step) => step.point)]);
  const {line, dot, label, axes} = sheet(section, xs, ys, 320);
  if (dim === 2) axes(shortened(names[0]), shortened(names[1]), brief);
  else line([...corners, corners[0]], {stroke: "#b9c1cc"});
  if (edge.length > 0)
    line([...edge, edge[0]], {stroke: GREY, "stroke-width": 1.5, fill: OURS, "fill-opacity": 0.07});
  for (const point of later) dot(flat(point), 1.5, {fill: OURS, opacity: 0.25});
  for (const {from, to, point, whole} of overshoots) {
    line([point, to], {stroke: ORANGE, "stroke-dasharray": "3 2"});
    if (!whole) continue;
    line([from, point], {stroke: ORANGE, opacity: 0.3});
    dot(point, 2.6, {stroke: ORANGE, fill: "#fff", class: "unprojected"});
  }
  line(path, {stroke: OURS, "stroke-width": 1.3});
  for (const point of path) dot(point, 2.4, {fill: OURS, class: "decision"});
  dot(path[0], 4.5, {fill: INK});
  if (best) dot(flat(best), 7, {stroke: GREEN, "stroke-width": 2.5, fill: "none"});
  corners.forEach((corner, k) => label(corner, 0, k === 2 ? -12 : 22, shortened(names[k])));

  const legend = add(section, "div", "legend");
  addKey(legend, "start", INK, "dot");
  addKey(legend, "decisions", OURS, "dot");
  if (overshoots.length > 0) addKey(legend, "before projection", ORANGE, "ring");
  if (later.length > 0) addKey(legend, "later decisions", "#b4c8ea", "dot");
  if (best) addKey(legend, "best fixed decision", GREEN, "ring");
}
