// Routes: #variable=NAME and #finding=ID.

/** Show the panels for `route`, and return the one that it names. */
function showReportRoute(route) {
  const finding = findingsById.get(route.get("finding"));
  const variable = [route.get("variable"), finding?.variable, ...variableNames].find((name) => variableNames.has(name));
  getElement("finding").hidden = !finding;
  getElement("detail").hidden = variable === undefined;
  if (variable !== undefined) showVariable(variable);
  if (finding) showFinding(finding);
  return finding ? getElement("finding") : route.has("variable") ? getElement("detail") : null;
}

getElement("variables").hidden = data.heatMap.rows.length === 0;
getElement("findings").hidden = data.findings.length === 0;
getElement("metrics")?.addEventListener("toggle", ({ target }) => target.append(createTable(data.metrics.columns, data.metrics.rows, "wide")), { once: true });
showHeatMap();
showFindingTable();
startRouter(showReportRoute);
