
// ---- What each command's page shows. Every figure is the library's. ----

const [summary, course] =
  ["summary", "course"].map((id) => JSON.parse(document.getElementById(id).textContent));
const {figures} = course, {baselines, certificate, options} = summary;

const dated = figures.date?.every((x, i) => isNumber(x) && !(x <= figures.date[i - 1]));
const rounds = dated ? {values: figures.date, dates: true} : {name: "round", values: figures.round};
const curve = (key, name, colour, more) => ({name, values: figures[key], colour, ...more});
const ofMany = (shown, count, words) =>
  count > shown.length ? ` These are the ${shown.length} ${words} of ${written(count)}.` : "";

function regretChart(axis = rounds) {
  const final = (key) => last(figures[key] ?? []);
  const near = (key, other) => !(isNumber(final(other)) && final(key) > 3 * final(other));
  const differs = (key, other) => figures[key]?.some((x, i) =>
    !isNumber(figures[other][i]) || Math.abs(x - figures[other][i]) > 1e-6 * Math.abs(x));
  const has = (key) => figures[key]?.some(isNumber);
  const random = "regret_limit" in figures, bounded = has("bound") || has("worst_case_bound");
  const series = [
    curve("regret", "regret", OURS),
    !random && differs("linearized_regret", "regret") &&
      curve("linearized_regret", "linearized regret", GREY, {thin: true}),
    curve("regret_limit", "95% limit", ORANGE, {dashed: true}),
    curve("bound", random ? "bound on average" : "bound", RED, {dashed: true}),
    near("worst_case_bound", "bound") && differs("worst_case_bound", "bound") &&
      curve("worst_case_bound", "worst-case bound", "#dba0a8", {dashed: true}),
  ];
  const onlyBound = bounded && !has("regret") && !has("linearized_regret");
  timeChart("regret", onlyBound ? "The bound on regret" : bounded ? "Regret against its bound" : "Regret",
    `${onlyBound ? "At most how" : "How"} much worse this run has done, in total, than ${certificate.against}.` +
    (certificate.box ? ` The box allows each feature ${certificate.box.factor} times its saved effect, ` +
      `or ${written(certificate.box.least_effect)} if that is more.` : "") +
    (onlyBound ? "" : bounded ? " The bound is what the theory allows." : " No bound covers this run.") +
    (has("regret_limit") ? " The limit holds in 95% of runs." : "") +
    (summary.lifetime_rounds > last(figures.round) ? " Earlier runs are included." : ""),
    axis, series.filter(Boolean));
}

function meanChart(word, axis, series, remark = "") {
  timeChart("loss", `Mean ${word} so far`,
    `${word === "reward" ? "Higher" : "Lower"} is better. ${remark}`, axis, series, {settles: true});
}

function armsChart(note, mark) {
  const arms = course.arms ?? [], sign = summary.better === "lower" ? 1 : -1;
  rowChart("arms", "Arms, with 95% intervals", note + ofMany(arms, course.arm_count, "most chosen"),
    arms.toSorted((a, b) => sign * (a.mean - b.mean)).map((arm) => ({
      name: arm.name, value: arm.mean, interval: arm.interval,
      colour: PALETTE[course.shares.names.indexOf(arm.name)],
      remark: `×${written(Math.round(arm.decisions))}`})), {mark});
}

function play() {
  tiles(["Regret", certificate.regret], ["Its bound", certificate.bound],
        ["Mean loss", summary.mean_loss], ["Best fixed decision’s", baselines.best_fixed],
        ["Given decision’s", baselines.comparator]);
  regretChart();
  if (course.path) {
    const keys = ["w1", "w2", "w3"].slice(0, course.path.decisions[0].length);
    const later = figures.round.flatMap((round, i) =>
      round > course.path.unprojected.length ? [keys.map((key) => figures[key][i])] : []);
    pathChart(course.path, later, summary.best_fixed, options.set,
              summary.columns?.length > 0 ? summary.columns : keys);
  }
  const rival = summary.comparator ? curve("comparator", "given decision", GREEN)
                                   : curve("best_fixed", "best fixed decision", GREEN);
  meanChart("loss", rounds, [curve("loss", "this run", OURS), rival], summary.comparator ? ""
            : "The best fixed decision is chosen in hindsight, for the rounds up to each point.");
  sharesChart("Weights", "The decision after each round.", rounds, course.shares, "coordinate");
}

function intervalCharts({nominal, series, rows}) {
  const column = (key) => rows.map((row) => row[key]), share = percent(nominal);
  const axis = "date" in rows[0] ? {values: column("date"), dates: true}
    : {name: options.time !== "none" ? "time" : "row", values: column("time")};
  timeChart("intervals", `${share} intervals`,
    `The latest, as they were issued${series === null ? "" : `, for the series ${shortened(series, 40)}`}` +
    `${options.origin === "none" && options.horizon === "none" ? "" : ", at one horizon"}.`, axis, [
      {name: "outcome", values: column("outcome"), colour: INK, dots: true},
      {name: "forecast", values: column("forecast"), colour: OURS},
      ...["lower", "upper"].map((name) =>
        ({name, values: column(name), colour: "#8fb0e2", thin: true, edge: true})),
    ]);
  if (!figures.coverage) return;
  const {bound} = summary.intervals.find((band) => band.nominal === nominal) ?? {};
  timeChart("coverage", "Coverage so far",
    `The share of all outcomes that lay in their ${share} interval.` +
    (isNumber(bound) ? ` Averaged by update, the theory puts it at ${percent(bound)} or more.` : ""), rounds, [
      curve("coverage", "reached", OURS),
      {name: "aim", values: figures.coverage.map((x) => isNumber(x) ? nominal : null), colour: GREY, dashed: true},
    ], {settles: true, format: percent});
}

function verdict({verdict, ratio, rounds: count}) {
  if (ratio === 1) return "";
  const word = isNumber(ratio) && ratio < 1 ? "gain on" : "shortfall from";
  return ` Over ${written(count)} round${count === 1 ? "" : "s"}, the ${word} the median ` +
    (verdict === "undecided" ? "could still be chance." : "is beyond chance in the usual round.");
}

function medianCharts({by_horizon: steps, horizons, better_series: better, series_p_value: chance}) {
  const note = "Our loss over the median’s: below 1 is better. ";
  const rows = (names, {ratio}) =>
    names.map((name, i) => ({name, value: ratio[i], colour: ratio[i] > 1 ? ORANGE : OURS}));
  if (course.series_count > 1)
    rowChart("series", "Against the median, by series",
      `${note}Ours is lower in ${written(better)} of ${written(course.series_count)}` +
      (chance <= 0.05 ? ", a split beyond chance if they are independent." : ".") +
      (course.series_count > course.by_series.series.length ? " These are the best and the worst." : ""),
      rows(course.by_series.series, course.by_series), {mark: 1});
  const every = Math.ceil(steps.horizon.length / 12);
  if (steps.horizon.length > 1)
    rowChart("horizons", "Against the median, by horizon",
      note + (horizons === "ranks" ? "Horizon 1 is the first time that a round forecasts." : ""),
      rows(steps.horizon.map((horizon) => String(horizon ?? "none")), steps).filter((_, i) => i % every === 0), {mark: 1});
}

function combine() {
  tiles([`Mean ${options.loss} loss`, summary.mean_loss], ["Median", baselines.median],
        ["Plain average", baselines.mean], ["Best single forecaster", baselines.best_expert],
        ["Best fixed mix", baselines.best_fixed]);
  meanChart("loss", rounds, [
    curve("loss", "combined", OURS), curve("median", "median", PALETTE[4]),
    curve("mean", "plain average", GREY),
    curve("best_expert", "best forecaster", ORANGE), curve("best_fixed", "best fixed mix", GREEN),
  ], "The best forecaster and the best mix are known only in hindsight." +
     (summary.evidence ? verdict(summary.evidence) : ""));
  if (course.intervals) intervalCharts(course.intervals);
  if (summary.evidence) medianCharts(summary.evidence);
  sharesChart("Weights", "Each forecaster’s part in the combined forecast.", rounds, course.shares,
              "forecaster");
  regretChart();
  const experts = (course.experts ?? []).slice(0, 10);
  rowChart("experts", "Each forecaster’s mean loss",
    "Lower is better. A missing forecast counts as the average of the others." +
    ofMany(experts, course.expert_count, "best"), [
      {name: "combined", value: summary.mean_loss, kind: "ours"},
      {name: "median", value: baselines.median, kind: "baseline"},
      {name: "plain average", value: baselines.mean, kind: "baseline"},
      ...experts.map(({name, loss}) => ({name, value: loss})),
    ].sort((a, b) => a.value - b.value), {bars: true});
}

function portfolio() {
  const others = [["equal shares", "uniform", GREY], ["buy and hold", "hold", ORANGE],
                  ["best fixed shares", "best_fixed", GREEN]];
  tiles(["Wealth, from 1", summary.wealth], ["Equal shares", baselines.uniform],
        ["Buy and hold", baselines.hold], ["Best fixed shares", baselines.best_fixed]);
  const series = [curve("wealth", "this portfolio", OURS),
                  ...others.map(([name, key, colour]) => curve(key, name, colour))];
  const wealths = series.flatMap((one) => one.values ?? []).filter(isNumber);
  const logarithmic = Math.min(...wealths) > 0 && Math.max(...wealths) > 30 * Math.min(...wealths);
  timeChart("loss", "Wealth", `From 1, after fees${logarithmic ? ", on a logarithmic scale" : ""}. ` +
    "The best fixed shares are known only in hindsight.", rounds, series, {logarithmic});
  sharesChart("Holdings", "Each asset’s share of the wealth.", rounds, course.shares, "asset");
  regretChart();
  const ranked = (valueOf) => [["this portfolio", "portfolio"], ["best asset", "best_asset"], ...others]
    .map(([name, key], i) => ({name, value: valueOf(key), kind: i === 0 ? "ours" : ""}))
    .sort((a, b) => b.value - a.value);
  rowChart("wealth", "Final wealth", "The best asset and the best shares are chosen in hindsight.",
    ranked((key) => key === "portfolio" ? summary.wealth : baselines[key]), {bars: true});
  rowChart("sharpe", "Sharpe ratio", "Yearly mean return over volatility, with no risk-free rate.",
    ranked((key) => summary.performance[key].sharpe_ratio), {bars: true, mark: 0});
  rowChart("drawdown", "Greatest drawdown", "The share of the wealth that was lost from a peak.",
    ranked((key) => summary.performance[key].max_drawdown).reverse(), {bars: true});
}

function curveChart(id, {column, curve: {of, values, lines}}, unit) {
  const title = shortened(column, 60), rest = "against the average, with the other columns held";
  if (of === "number") {
    const asDate = (days) => writtenDate(new Date(Math.round(days * 1440) * 6e4));
    const dates = summary.columns?.[column] === "date";  // a long list is null
    // A class keeps its colour from chart to chart, where there are enough.
    const few = summary.classes?.length <= PALETTE.length;
    const coloured = lines.map((line, k) =>
      ({...line, colour: PALETTE[few && line.class !== null ? summary.classes.indexOf(line.class) : k]}));
    return linesChart(card(id, title, `What each value adds to ${unit}, ${rest}.`), title, values, coloured,
                      dates ? asDate : brief, dates ? 3.5 : 6);
  }
  const others = values[0] === "(missing)" && values.length === 2 ? "has a value" : "none of these";
  const rows = lines.flatMap((line) => values.map((value, i) => ({
    name: (value ?? others) + (line.class === null ? "" : ` → ${line.class}`),
    value: line.scores[i]})));
  const shown = rows.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, 12);
  rowChart(id, title, `What each ${of === "words" ? `word adds to ${unit}` : `adds to ${unit}, ${rest}`}.` +
    (rows.length > shown.length ? " These move it most." : ""),
    shown.sort((a, b) => b.value - a.value), {bars: true, mark: 0});
}

function effectCharts() {
  const unit = {logistic: "the log-odds", softmax: "a class’s score", hinge: "the margin",
                poisson: "the logarithm of the count"}[options.loss] ?? "the prediction";
  rowChart("effects", "The leading columns",
    `How much each varies ${unit}, as a standard deviation. It describes the saved model, not causes.`,
    summary.effects.slice(0, 12).map(({column, effect}) => ({name: column, value: effect})), {bars: true});
  summary.effects.forEach((effect, k) => effect.curve && curveChart(`curve-${k + 1}`, effect, unit));
}

function linear(learns) {
  tiles([`Mean ${options.loss} loss`, summary.mean_loss], ["Without features", baselines.constant],
        ["Accuracy", summary.accuracy, percent], ["AUC", summary.auc],
        ["Rows with a label", summary.labelled]);
  meanChart("loss", {name: "row", values: figures.scored ?? []},
    [curve("loss", "the model", OURS), curve("constant", "without features", GREY)],
    learns ? "Each row was predicted before it was learned." : "The saved model learned nothing here.");
  calibrationChart(course.calibration, summary.positive === null ? "the likeliest class is right"
    : `${options.target ?? "the label"} is ${summary.positive}`);
  if (learns) regretChart({name: "row", values: figures.round});
  effectCharts();
  if (summary.nonlinear) return; // the heaviest are only those of the linear half
  rowChart("features", "The heaviest features", "What each adds to the score, over its whole range.",
    summary.heaviest.slice(0, 12).map((feature) => ({
      name: feature.class ? `${feature.name} → ${feature.class}` : feature.name,
      value: feature.effect})), {bars: true, mark: 0});
}

function bandit() {
  const word = summary.better === "lower" ? "loss" : "reward";
  const best = certificate.against.includes("set of arms") ? "set of arms" : "single arm";
  tiles([`Mean ${word}`, summary[`mean_${word}`]], ["Choosing at random", baselines.uniform],
        [`Best ${best}`, baselines.best_arm], ["Regret", certificate.regret]);
  meanChart(word, rounds, [curve("mean", "the bandit", OURS), curve("uniform", "at random", GREY),
                           curve("best_arm", `best ${best}`, GREEN)],
    "The best is known only in hindsight." +
    (summary.runs > 1 ? ` Every figure is a mean over ${written(summary.runs)} runs.` : ""));
  armsChart(`Each arm’s mean ${word} when it was chosen, and how many times that was.`);
  sharesChart("Choices so far", "Each arm’s share of all the decisions up to that round.", rounds,
              course.shares, "arm");
  regretChart();
}

function policy(learns) {
  const word = summary.better === "lower" ? "loss" : "reward";
  const axis = {name: "row", values: figures.round}, slates = summary.slots > 1;
  tiles([`The policy’s mean ${word}`, summary.snips], ["The log’s", summary.logged],
        [slates ? "Slates used" : "Rows used", summary.rounds],
        [slates ? "Effective slates" : "Effective rows", summary.effective_sample_size, (n) => written(Math.round(n))]);
  if (isNumber(summary.snips)) {
    rowChart("estimates", "The policy against the log",
      `Its mean ${word}${learns ? " while it learned" : ""}, with a 95% interval, and as ` +
      "estimated in other ways. The dashed line is the log’s own mean.", [
        {name: "the policy", value: summary.snips, interval: summary.interval, kind: "ours"},
        {name: "inverse propensity", value: summary.ips},
        {name: "doubly robust", value: summary.doubly_robust},
        {name: "the log", value: summary.logged, kind: "baseline"},
      ], {mark: summary.logged});
    meanChart(word, axis, [curve("snips", "the policy, estimated", OURS), curve("logged", "the log", GREY)],
              "The estimate settles as rows come.");
  }
  armsChart(`The mean ${word} of choosing that arm whenever it was offered, and how many times the ` +
            "log chose it. " + (slates ? "It is for one slot." : "The dashed line is the log’s mean."),
            slates ? undefined : summary.logged);
  sharesChart("What the log chose", "Each arm’s share of the logged decisions up to that row.", axis,
              course.shares, "arm");
}

function simulate() {
  const word = summary.measure.includes("regret") ? "regret" : "excess loss";
  const mean = summary.runs > 1 ? `mean ${word}` : word, title = mean[0].toUpperCase() + mean.slice(1);
  const rules = course.rules.map((rule, k) => ({
    ...rule, colour: PALETTE[k % PALETTE.length], dashed: k >= PALETTE.length,
    final: last(rule.mean_regret), error: last(rule.standard_error)}));
  const logarithmic = word !== "regret" && rules.every((rule) => rule.mean_regret.every((y) => y > 0));
  const scale = logarithmic ? " The scale is logarithmic." : "";
  timeChart("rules", title, `The ${summary.measure}. Scenario: ${summary.about}.${scale}`,
    rounds, rules.map((rule) => ({...rule, values: rule.mean_regret, bold: true})), {logarithmic});
  rowChart("final", `${title} at the end`, "Lower is better." +
    (summary.runs > 1 ? ` Over ${written(summary.runs)} runs, with two standard errors on each side.` : ""),
    rules.toSorted((a, b) => a.final - b.final).map(({name, final, error, colour}) => ({
      name, colour, value: final, interval: isNumber(error) ? [final - 2 * error, final + 2 * error] : null,
    })), {bars: summary.runs === 1, mark: 0});
  rules.forEach((rule, k) => {
    const key = ["bound", "worst_case_bound"].find((one) => rule[one].some(isNumber));
    if (!key) return;
    timeChart(`bound-${k + 1}`, `${shortened(rule.name, 40)} against its bound`,
      `The bound is what the theory allows${key === "bound" ? "" : " in the worst case"}.${scale}`, rounds, [
        {name: "bound", values: rule[key], colour: INK, dashed: true},
        {name: mean, values: rule.mean_regret, colour: rule.colour, bold: true},
      ], {logarithmic});
  });
}

({
  play, combine, portfolio, simulate,
  "learn": () => linear(true),
  "predict": () => linear(false),
  "bandit play": bandit,
  "bandit learn": () => policy(true),
  "bandit evaluate": () => policy(false),
})[document.body.dataset.command]();
drawPlots();
