// The report's data, and the helpers that every part of the page uses.
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

const SYMBOLS = { error: "\u2716", warning: "\u25B2", note: "\u25CF", clean: "\u2714" };

// Spells out what could hide or reorder text, and the raw bytes that logs keep as U+EF80..U+EFFF.
function inert(text) {
  const unsafe = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\uef80-\uefff]/g;
  return String(text).replace(unsafe, (character) => {
    const code = character.charCodeAt(0);
    const digits = code.toString(16).padStart(4, "0");
    return code < 0x80 || code >= 0xef80 ? `\\x${digits.slice(2)}` : `\\u${digits}`;
  });
}

// The only way that data gets into the page: as text nodes, never as markup.
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child instanceof Node) parent.append(child);
    else if (child || child === 0) parent.append(inert(child));
  }
  return parent;
}

// `selector` is a tag with its classes, as in "span.quiet".
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, ...children);
}

function makeButton(selector, action, ...children) {
  const button = make(selector, ...children);
  button.type = "button";
  button.addEventListener("click", action);
  return button;
}

// An entry of a legend. `colour` names one of the style sheet's.
function makeKey(colour, text) {
  const swatch = make("i.swatch");
  swatch.style.background = `var(--${colour})`;
  return make("span.key", swatch, text);
}

// Adds rows a page at a time, so that a hundred thousand cost nothing until they are asked for.
function fillInPages(parent, items, makeRow, pageSize) {
  let shown = 0;
  const more = makeButton("button.more", showPage);
  function showPage() {
    for (const item of items.slice(shown, (shown += pageSize))) parent.append(makeRow(item));
    more.hidden = shown >= items.length;
    fill(more, `Show more (${items.length - shown} left)`);
  }
  parent.replaceChildren();
  showPage();
  return more;
}

function formatDuration(nanoseconds) {
  if (nanoseconds === null) return "?";
  const [unit, size] =
    nanoseconds >= 1e9 ? ["s", 1e9] : nanoseconds >= 1e6 ? ["ms", 1e6] : ["\u00b5s", 1e3];
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

function formatSize(bytes) {
  if (bytes === null) return "?";
  if (bytes < 2 ** 20) return bytes < 1024 ? formatCount(bytes, "byte") : `${Math.round(bytes / 1024)} KiB`;
  const mebibytes = bytes / 2 ** 20;
  return mebibytes < 1024 ? `${Math.round(mebibytes)} MiB` : `${(mebibytes / 1024).toFixed(1)} GiB`;
}

function formatId(context) {
  if (context.cupti !== null) return `CUPTI ${context.cupti}`;
  return context.driver === null ? "-" : `driver ${context.driver}`;
}

const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const formatStream = (stream) =>
  /stream/.test(stream) ? stream : (stream ?? null) === null ? "an unknown stream" : `stream ${stream}`;

const suspectsOf = (finding) => finding.events.filter((event) => event.role === "suspect");
const hasSuspects = (finding) => suspectsOf(finding).length > 1;

// Neither a suspect nor the call that only noticed is shown as the cause.
function causeOf(finding) {
  const event = finding.events[finding.cause];
  return ["suspect", "noticed"].includes(event?.role) ? undefined : event;
}

const processOf = (finding, event) => event.process ?? finding.processes[0];
const isJob = report.processes.length > 1;

// The index of the last of the sorted `values` that is at most `value`, or -1.
function lastAtMost(values, value) {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
