// The status of each variable at each level.
const HEAT_MAP_CELLS_PER_PAGE = 10_000;

function showHeatMap() {
  const { levels, rows, legend } = data.heatMap;
  const head = createElement("thead", {}, createElement("tr", {}, ["variable", ...levels].map((name) => createElement("th", {}, name))));
  const body = createElement("tbody");
  getElement("heat").append(
    createElement("p", { className: "legend" }, Object.entries(legend).map(([status, meaning]) => createTag(status, meaning))),
    createNote("A number counts the findings, related ones included."),
    createElement("div", { className: "scroll" }, createElement("table", { className: "responsive" }, head, body)),
    paginate(body, rows, createHeatMapRow, Math.ceil(HEAT_MAP_CELLS_PER_PAGE / (levels.length + 1))),
  );
}

function createHeatMapRow([name, sparseCells]) {
  const { levels, legend, wholeTable } = data.heatMap;
  const cellsByLevel = new Map(sparseCells.map(([index, status, count]) => [index, { status, count }]));
  const cells = levels.map((level, index) => {
    const { status, count } = cellsByLevel.get(index) ?? { status: "ok", count: 0 };
    const content = count ? [createElement("span", { className: "level" }, `${level}: `), String(count)] : [];
    return createElement("td", { className: status, title: `${level}: ${legend[status]}` }, content);
  });
  const row = createElement("tr", {}, createElement("td", {}, name === null ? wholeTable : createVariableLink(name)), cells);
  if (name !== null) {
    row.dataset.variable = name;
    row.onclick = (event) => event.target.closest("a") || row.querySelector("a").click();
  }
  return row;
}

function markSelectedVariable(name) {
  for (const row of getElement("heat").querySelectorAll("tbody tr")) row.classList.toggle("selected", row.dataset.variable === name);
}
