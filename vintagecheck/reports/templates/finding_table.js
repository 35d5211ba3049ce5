// The table of all findings, with its filters and sorting.
const STATUS_ORDER = ["error", "warning", "accepted", "info"];
const FINDING_COLUMNS = { status: "severity", variable: "variable", level: "level", check: "check", count: "rows", message: "message" };
const SEARCHED_FIELDS = [...Object.keys(FINDING_COLUMNS), "cause"];
const COLLATOR = new Intl.Collator("en", { numeric: true });
const filterVariables = [...new Set(data.findings.map((finding) => finding.variable))].filter((name) => name !== null).sort(COLLATOR.compare);
const sortOrder = { field: null, direction: 1 };
const findingTableBody = createElement("tbody");

function showFindingTable() {
  // The header is created once, so that a sort button keeps the focus.
  const headings = Object.entries(FINDING_COLUMNS).map(([field, label]) => {
    const heading = createElement("th", { className: field === "count" ? "number" : "", ariaSort: "none" });
    const onclick = () => {
      Object.assign(sortOrder, { field, direction: field === sortOrder.field ? -sortOrder.direction : 1 });
      for (const other of headings) other.ariaSort = "none";
      heading.ariaSort = sortOrder.direction > 0 ? "ascending" : "descending";
      updateFindingTable();
    };
    heading.append(createElement("button", { className: "link", onclick }, label));
    return heading;
  });
  const table = createElement("table", { className: "responsive sortable" }, createElement("thead", {}, createElement("tr", {}, headings)), findingTableBody);
  getElement("finding-table").append(createElement("div", { className: "scroll" }, table), createElement("button"));
  getElement("variable-filter").append(...filterVariables.map((name) => new Option(name)));
  for (const id of ["search", "variable-filter", "status-filter", "consequences"]) getElement(id).oninput = updateFindingTable;
  updateFindingTable();
}

function updateFindingTable() {
  const matches = filterFindings();
  const { field, direction } = sortOrder;
  const getSortKey = (finding) => String(field === "status" ? STATUS_ORDER.indexOf(finding.status) : (finding[field] ?? ""));
  if (field) matches.sort((first, second) => direction * COLLATOR.compare(getSortKey(first), getSortKey(second)));
  findingTableBody.replaceChildren();
  getElement("finding-table").lastChild.replaceWith(paginate(findingTableBody, matches, createFindingRow));
  getElement("match-count").textContent = `${formatInteger(matches.length)} of ${formatCount(data.findings.length, "finding")}`;
  fitTables();
}

function filterFindings() {
  const text = getElement("search").value.toLowerCase();
  const status = getElement("status-filter").value;
  // The first option is "any variable".
  const variable = filterVariables[getElement("variable-filter").selectedIndex - 1];
  const includesConsequences = getElement("consequences").checked;
  // A finding whose root is about another variable would otherwise leave that variable's list empty.
  const isListed = (finding) => includesConsequences || finding.rootId === null
    || (variable !== undefined && findingsById.get(finding.rootId)?.variable !== variable);
  return data.findings.filter((finding) => isListed(finding)
    && (!status || finding.status === status)
    && (variable === undefined || finding.variable === variable)
    && SEARCHED_FIELDS.some((field) => String(finding[field] ?? "").toLowerCase().includes(text)));
}

function createFindingRow(finding) {
  return createElement(
    "tr",
    {},
    createCell(createTag(finding.status)),
    createCell(createVariableLink(finding.variable)),
    createCell(finding.level, "level"),
    createCell(finding.check, "check"),
    createCell(finding.count || null, "rows"),
    createElement("td", { className: "text" }, finding.message, " ", createFindingLink(finding)),
  );
}
