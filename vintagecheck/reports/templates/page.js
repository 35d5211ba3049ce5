"use strict";
// User text enters the DOM only as text nodes and property values, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 100;
const MAX_UNBROKEN_LENGTH = 26; // Fits a timestamp with its offset, and a line on a phone.
const FLOAT_DIGITS = 15;
const MIN_FIXED_NOTATION = 1e-4;
const MAX_FIXED_NOTATION = 1e15;
// "min2" leaves four-digit numbers ungrouped, because they may be years.
const NUMBER_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: FLOAT_DIGITS, useGrouping: "min2" });

const getElement = (id) => document.getElementById(id);
const isNumber = (value) => typeof value === "number";
const formatInteger = (count) => count.toLocaleString("en");
const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;

function formatValue(value) {
  if (typeof value === "boolean") return String(value);
  if (!isNumber(value)) return value ?? "";
  const magnitude = Math.abs(value);
  const isFixed = value === 0 || (magnitude >= MIN_FIXED_NOTATION && magnitude < MAX_FIXED_NOTATION);
  return isFixed ? NUMBER_FORMAT.format(value) : Number(value.toPrecision(FLOAT_DIGITS)).toExponential();
}

/** Return nodes for `text` in which a short name or date never wraps, and a long one wraps after a separator. */
function addBreakPoints(text) {
  return text.split(/(\s+)/).flatMap((word) => {
    if (word.length > MAX_UNBROKEN_LENGTH) return word.split(/(?<=[_/:])/).flatMap((part) => [part, document.createElement("wbr")]);
    return word.includes("-") ? Object.assign(document.createElement("span"), { className: "unbroken", textContent: word }) : word;
  });
}

function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  for (const child of children.flat()) element.append(...(typeof child === "string" ? addBreakPoints(child) : [child]));
  element.normalize();
  return element;
}

const createTag = (status, text = status) => createElement("span", { className: `tag ${status}` }, text);
const createNote = (...children) => createElement("p", { className: "muted" }, ...children);
const createLink = (route, ...children) => createElement("a", { href: `#${new URLSearchParams(route)}` }, ...children);
const createFindingItem = (status, ...content) => createElement("li", {}, createTag(status), createElement("p", {}, ...content));

/** Append the first `pageSize` of `items` to `parent`, and return a button that appends the next ones. */
function paginate(parent, items, createItem, pageSize = PAGE_SIZE) {
  const button = createElement("button", { className: "link more" });
  let shownCount = 0;
  const appendPage = () => {
    parent.append(...items.slice(shownCount, shownCount + pageSize).map(createItem));
    // Each page doubles, so that a long list takes few clicks.
    shownCount = pageSize = Math.min(shownCount + pageSize, items.length);
    button.textContent = `Show more (${formatInteger(shownCount)} of ${formatInteger(items.length)} shown)`;
    button.hidden = shownCount === items.length;
  };
  button.onclick = () => {
    appendPage();
    fitTables();
  };
  appendPage();
  return button;
}

function createFindingList(items, createItem, pageSize) {
  const list = createElement("ul", { className: "findings" });
  return createElement("div", {}, list, paginate(list, items, createItem, pageSize));
}

function createCell(value, label, className = isNumber(value) ? "number" : "") {
  const cell = createElement("td", { className }, formatValue(value));
  if (label) cell.dataset.label = label;
  return cell;
}

/** Return a table without the columns that are null in every row. */
function createTable(header, rows, className = "responsive") {
  const columns = [...header.keys()].filter((column) => rows.some((row) => row[column] != null));
  const createHeading = (column) =>
    createElement("th", { className: rows.some((row) => isNumber(row[column])) ? "number" : "" }, header[column]);
  const createRow = (row) => createElement("tr", {}, columns.map((column) => createCell(row[column], column ? header[column] : "")));
  const body = createElement("tbody");
  const head = createElement("thead", {}, createElement("tr", {}, columns.map(createHeading)));
  const table = createElement("table", { className }, head, body);
  return createElement("div", {}, createElement("div", { className: "scroll" }, table), paginate(body, rows, createRow));
}

/** Switch each responsive table that is wider than its container to the stacked layout, in which cells wrap. */
function fitTables() {
  for (const table of document.querySelectorAll("table.responsive")) {
    const container = table.parentElement;
    const { scrollTop } = container;
    table.classList.remove("stacked");
    table.classList.toggle("stacked", container.scrollWidth > container.clientWidth);
    container.scrollTop = scrollTop;
  }
}

/** Call `showRoute(parameters)` with the URL fragment, now and after each navigation, including Back. */
function startRouter(showRoute) {
  const navigate = () => {
    const target = showRoute(new URLSearchParams(location.hash.slice(1)));
    fitTables();
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "nearest" });
  };
  addEventListener("hashchange", navigate);
  addEventListener("resize", fitTables);
  // A link to the current fragment fires no hashchange event.
  addEventListener("click", (event) => event.target.closest?.("a")?.href === location.href && navigate());
  navigate();
}

for (const element of document.querySelectorAll("main :is(p, td, dt, dd)")) {
  for (const node of [...element.childNodes].filter((child) => child instanceof Text)) node.replaceWith(...addBreakPoints(node.data));
  element.normalize();
}
