"use strict";
const COLORS = { reference: "#667085", tested: "#1d4ed8", sample: "#5b8def", range: "rgba(91,141,239,0.2)", grid: "#eceef2" };
const FAILURE_MARKER = { color: "#d92d20", size: 9, symbol: "diamond" };
const MARKER_STYLES = {
  flagged: FAILURE_MARKER,
  "outside range": FAILURE_MARKER,
  "failed run": FAILURE_MARKER,
  "earlier outlier": { color: "#8a5a00", size: 11, symbol: "circle-open" },
};
const CHARACTER_WIDTH = 7;
const TICK_GAP = 24;
const MAX_TICK_LENGTH = 20;
const MAX_POINTS_WITH_MARKERS = 120;
const MIN_LOG_AXIS_RATIO = 100;
const PRELOAD_MARGIN = "800px";

/** Plotly interprets a subset of HTML in labels. */
const escapeLabel = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function shortenLabel(text) {
  const half = MAX_TICK_LENGTH / 2;
  return text.length > MAX_TICK_LENGTH ? `${text.slice(0, half - 1)}…${text.slice(-half)}` : text;
}

/** Return a figure that calls `buildPlot(width)` and draws the result when it nears the viewport. */
function createFigure(title, buildPlot) {
  const container = createElement("div", { className: "chart" });
  const draw = () => {
    if (!container.isConnected) return;
    const { traces, xAxis, yAxis } = buildPlot(container.clientWidth);
    const axisDefaults = { automargin: true, gridcolor: COLORS.grid };
    const layout = {
      margin: { l: 40, r: 10, t: 26, b: 30 },
      font: { family: "system-ui, sans-serif", size: 11 },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
      showlegend: true,
      hovermode: "closest",
      xaxis: { ...axisDefaults, ...xAxis },
      yaxis: { ...axisDefaults, ...yAxis },
    };
    Plotly.newPlot(container, traces, layout, { displayModeBar: false, responsive: true });
  };
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    if (window.Plotly) draw();
    else addEventListener("load", draw);
  }, { rootMargin: PRELOAD_MARGIN });
  observer.observe(container);
  return createElement("figure", {}, createElement("figcaption", {}, title), container);
}

function replaceContent(parent, ...children) {
  for (const chart of parent.querySelectorAll(".chart")) window.Plotly?.purge(chart);
  parent.replaceChildren(...children.flat());
}

/** `chart` has the fields of the Chart class in charts.py. */
function createChart(chart) {
  return createFigure(chart.title, (width) => (chart.kind === "bar" ? buildBarPlot(chart) : buildLinePlot(chart, width)));
}

function buildTraces(chart, buildTrace) {
  const entries = Object.entries(chart.traces);
  return entries
    .map(([name, values], index) => ({ name, values, color: index === entries.length - 1 ? COLORS.tested : COLORS.reference }))
    .filter(({ values }) => values.some(isNumber))
    .map(({ name, values, color }) => ({ name, hovertext: chart.x.map(escapeLabel), ...buildTrace(values, color) }));
}

// Positions on a label axis are indices, so that Plotly parses no label as a number or a date.
const buildLabelAxis = (labels, indices) => ({ tickvals: indices, ticktext: indices.map((index) => escapeLabel(shortenLabel(labels[index]))), zeroline: false });

function buildBarPlot(chart) {
  const indices = [...chart.x.keys()];
  const traces = buildTraces(chart, (values, color) => ({
    type: "bar", orientation: "h", x: values, y: indices, marker: { color }, hovertemplate: "%{hovertext}<br>%{x:.12~g}",
  }));
  return { traces, yAxis: { ...buildLabelAxis(chart.x, indices), autorange: "reversed", showgrid: false } };
}

function buildLinePlot(chart, width) {
  const indices = [...chart.x.keys()];
  const hovertemplate = "%{hovertext}<br>%{y:.12~g}";
  const mode = indices.length > MAX_POINTS_WITH_MARKERS ? "lines" : "lines+markers";
  const lines = buildTraces(chart, (values, color) => ({
    x: indices, y: values, mode, hovertemplate, marker: { size: color === COLORS.tested ? 4 : 7 },
    line: { color, width: color === COLORS.tested ? 1.5 : 3 }, opacity: color === COLORS.tested ? 1 : 0.55,
  }));
  const tested = Object.values(chart.traces).at(-1);
  const markers = Object.entries(chart.markers).filter(([, points]) => points.length).map(([name, points]) => ({
    name, x: points, y: points.map((index) => tested[index]), hovertext: points.map((index) => escapeLabel(chart.x[index])),
    mode: "markers", marker: MARKER_STYLES[name], hovertemplate,
  }));
  const longestLabel = Math.min(MAX_TICK_LENGTH, chart.x.reduce((longest, label) => Math.max(longest, label.length), 0));
  const pixelsPerTick = longestLabel * CHARACTER_WIDTH + TICK_GAP;
  const step = Math.ceil(indices.length / Math.max(1, Math.floor(width / pixelsPerTick) - 1));
  const ticks = indices.filter((index) => (indices.length - 1 - index) % step === 0);
  return { traces: [...buildRangeTraces(chart), ...lines, ...markers], xAxis: { ...buildLabelAxis(chart.x, ticks), tickangle: 0, ticklabeloverflow: "allow" } };
}

/** Draw the expected range as a box around each point, so that the range of a single period is visible too. */
function buildRangeTraces({ lower, upper }) {
  const x = [];
  const y = [];
  for (const index of lower.keys()) {
    if (!isNumber(lower[index]) || !isNumber(upper[index])) continue;
    x.push(index - 0.5, index + 0.5, index + 0.5, index - 0.5, null);
    y.push(lower[index], lower[index], upper[index], upper[index], null);
  }
  const style = { mode: "lines", line: { width: 0 }, fill: "toself", fillcolor: COLORS.range, hoverinfo: "skip" };
  return x.length ? [{ x, y, name: "expected range", ...style }] : [];
}

/** A log axis cannot show zero, and a zero may be the defect. */
function chooseAxisType(values) {
  const minimum = Math.min(...values);
  return minimum > 0 && Math.max(...values) / minimum > MIN_LOG_AXIS_RATIO ? "log" : "linear";
}

/** `worstRows` and the sample are [label, level, old, new]. */
function buildScatterPlot(plot, worstRows) {
  const offendingIndices = new Set(plot.offending);
  const sample = plot.old.map((old, index) => [data.scatter.keys[(plot.key_offset ?? 0) + index], null, old, plot.new[index]]);
  const toPoints = (rows) => rows.map(([label, , x, y]) => ({ label, x, y })).filter(({ x, y }) => isNumber(x) && isNumber(y));
  const offending = toPoints([...worstRows, ...sample.filter((_, index) => offendingIndices.has(index))]);
  const others = toPoints(sample.filter((_, index) => !offendingIndices.has(index)));
  const buildTrace = (points, name, marker) => ({
    x: points.map(({ x }) => x), y: points.map(({ y }) => y), text: points.map(({ label }) => escapeLabel(label)),
    name, marker, mode: "markers", hovertemplate: "%{text}<br>old %{x:.12~g}<br>new %{y:.12~g}<extra></extra>",
  });
  const points = [...offending, ...others];
  const oldValues = points.map(({ x }) => x);
  const extent = [Math.min(...oldValues), Math.max(...oldValues)];
  const type = chooseAxisType(points.flatMap(({ x, y }) => [x, y]));
  const traces = [
    { x: extent, y: extent, mode: "lines", name: "no change", line: { color: COLORS.reference, width: 1, dash: "dot" }, hoverinfo: "skip" },
    buildTrace(others, "sample", { color: COLORS.sample, size: 5, opacity: 0.55 }),
    buildTrace(offending, "offending", { ...FAILURE_MARKER, size: 7, opacity: 0.75 }),
  ];
  return { traces, xAxis: { title: { text: "old" }, type }, yAxis: { title: { text: "new" }, type } };
}

function buildDistributionPlot(plot) {
  const buildTrace = (side, color) => ({
    x: plot[`quantiles_${side}`], y: data.scatter.quantiles, name: side, mode: "lines+markers", line: { color }, marker: { size: 4 },
  });
  return {
    traces: [buildTrace("old", COLORS.reference), buildTrace("new", COLORS.tested)],
    xAxis: { title: { text: "value" }, type: chooseAxisType([...plot.quantiles_old, ...plot.quantiles_new]) },
    yAxis: { title: { text: "rows at or below" }, tickformat: ".0%" },
  };
}
