// The panels for one variable and for one finding.
const MAX_WORST_ROWS = 10;
const MAX_SERIES_PER_VARIABLE = 4;
const FINDINGS_PER_PANEL = 3;
const ROW_HEADER = ["row", "level", ...data.sideNames, "expected", "change"];
const findingsById = new Map(data.findings.map((finding) => [finding.id, finding]));
const variableNames = new Set(data.heatMap.rows.map(([name]) => name).filter((name) => name !== null));
const scatterPlots = new Map(data.scatter.variables);
const seriesCharts = new Map(data.series);
const metricCharts = new Map(data.charts);

const createHeading = (text) => createElement("h3", {}, text);
const createChartGrid = (figures) => createElement("div", { className: "charts" }, figures);
const createVariableLink = (name) => (variableNames.has(name) ? createLink({ variable: name }, name) : (name ?? ""));
const createFindingLink = (finding) => createLink({ finding: finding.id }, "Details");
const createLinkedItem = (finding) => createFindingItem(finding.status, finding.message, " ", createFindingLink(finding));

function showVariable(name) {
  const findings = data.findings.filter((finding) => finding.variable === name);
  const roots = findings.filter((finding) => findingsById.get(finding.rootId)?.variable !== name);
  const plot = scatterPlots.get(name);
  const worstRows = selectWorstRows(roots, plot);
  const series = findings.map((finding) => seriesCharts.get(finding.id)).filter(Boolean).slice(0, MAX_SERIES_PER_VARIABLE);
  const figures = [...series, ...(metricCharts.get(name) ?? [])].map(createChart);
  if (plot) {
    figures.push(
      Object.assign(createFigure("New against old", () => buildScatterPlot(plot, worstRows)), { id: "scatter" }),
      createFigure(plot.level === null ? "Distribution" : `Distribution at ${plot.level}`, () => buildDistributionPlot(plot)),
    );
  }
  const { columns, rows, detailColumns } = data.metrics;
  const metricRows = rows.filter(([variable]) => variable === name).map((row) => detailColumns.map((column) => row[columns.indexOf(column)]));
  replaceContent(
    getElement("detail"),
    createElement("h2", {}, name),
    roots.length ? createFindingList(roots, createLinkedItem, FINDINGS_PER_PANEL) : createNote("No findings."),
    createChartGrid(figures),
    metricRows.length ? [createHeading("Metrics"), createTable(detailColumns, metricRows)] : [],
    worstRows.length ? [createHeading("Worst rows"), createTable(ROW_HEADER, worstRows)] : [],
  );
  markSelectedVariable(name);
}

/** Prefer the rows of diagnosed defects to the variable's largest changes. */
function selectWorstRows(roots, plot) {
  const listRows = (findings) => findings.flatMap((finding) => finding.rows.slice(0, MAX_WORST_ROWS));
  const diagnosed = listRows(roots.filter((finding) => finding.cause));
  const rows = diagnosed.length ? diagnosed : [...listRows(roots), ...(plot?.worst ?? [])];
  const rowsByKey = Map.groupBy(rows, ([label, level]) => JSON.stringify([label, level]));
  return [...rowsByKey.values()].slice(0, MAX_WORST_ROWS).map(([first]) => first);
}

function showFinding(finding) {
  const root = findingsById.get(finding.rootId);
  const consequences = data.findings.filter((other) => other.rootId === finding.id);
  const series = seriesCharts.get(finding.id);
  const location = [finding.check, createVariableLink(finding.variable), finding.level].filter(Boolean);
  replaceContent(
    getElement("finding"),
    createElement("h2", {}, location.flatMap((part, index) => (index ? [" · ", part] : [part]))),
    createFindingList([finding], () => createFindingItem(finding.status, finding.message)),
    series ? [createChart(series)] : [],
    finding.rows.length ? createRowSection(finding) : [],
    root ? [createHeading("Explained by"), createFindingList([root], createLinkedItem)] : [],
    consequences.length ? [createHeading(formatCount(consequences.length, "related finding")), createFindingList(consequences, createLinkedItem)] : [],
  );
}

function createRowSection({ rows, count }) {
  const table = Object.assign(createTable(ROW_HEADER, rows), { id: "rows" });
  if (rows.length >= count) return [createHeading(`${formatCount(rows.length, "row")}, worst first`), table];
  const heading = createHeading(`The worst ${formatInteger(rows.length)} of ${formatCount(count, "row")}`);
  return [heading, table, createNote("-o FILE.csv lists every row of each root finding.")];
}
