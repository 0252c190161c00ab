// The list of findings, its filters, and the story of the chosen one.
const ranksOf = (finding) => finding.ranks.map(String);
const librariesOf = (finding) => finding.events.map((event) => event.library).filter(Boolean);

const FILTERS = [
  { name: "severity", all: "All severities", valuesOf: (finding) => [finding.severity] },
  { name: "check", all: "All checks", valuesOf: (finding) => [finding.check] },
  { name: "library", all: "All libraries", valuesOf: librariesOf },
  { name: "rank", all: "All ranks", valuesOf: ranksOf, prefix: "rank " },
];

const listItems = new Map();
let chosenFinding = null;

function makeFrame(frame, style) {
  const name = `${style === "via" ? "via " : ""}${frame.function ?? "??"}`;
  return make(`div.frame.${style}`, make("span", name, frame.inlined && " (inlined)"), make("span", frame.place));
}

function makeStack(event) {
  const everyFrame = make("div.frames.code", event.stack.map((frame) => makeFrame(frame, frame.view === "shown" ? "own" : "folded")));
  if (report.full_stacks) return [everyFrame];
  const [lead, ...callers] = event.stack.filter((frame) => frame.view === "shown");
  if (!lead) return [make("p.frames.quiet", "no stack")];
  const entryPoints = event.stack.filter((frame) => frame.view === "via").reverse();
  const frames = make("div.frames.code", makeFrame(lead, "lead"),
    entryPoints.map((frame) => makeFrame(frame, "via")), callers.map((frame) => makeFrame(frame, "own")));
  const folded = event.stack.length > callers.length + 1;
  return [frames, folded && make("details", make("summary", `All ${event.stack.length} frames`), everyFrame)];
}

function makeExcerpt(event, reach) {
  const lines = event.excerpt.filter(([number]) => Math.abs(number - event.site.line) <= reach);
  const indent = Math.min(...lines.map(([, text]) => (text ? text.search(/\S/) : Infinity)));
  return lines.length > 0 && make("div.excerpt.code", lines.map(([number, text]) =>
    make(number === event.site.line ? "div.here" : "div", make("span", number), text.slice(indent))));
}

function makeEvent(finding, event, index) {
  const isCause = index === finding.cause;
  const subject = finding.contexts.length > 1 && event.context !== null && `context #${event.context}: `;
  const heading = make("h3", isCause && make("span.tag", "cause"), make("span.number", index + 1), subject,
    make("b", event.role), " by ", make("code", event.call),
    make("span.quiet.thread", `on ${formatThread(event.thread_name, event.thread)}`,
      event.reused && "; stack reused from an earlier call there"));
  return make(isCause ? "div.event.cause" : "div.event", heading, makeExcerpt(event, 2), makeStack(event));
}

function describeExtent(finding) {
  return [
    finding.count > finding.processes.length && `${finding.count} times`,
    isJob && finding.where,
    finding.new === false && "in the baseline",
  ].filter(Boolean).map((part) => ` \u00b7 ${part}`).join("");
}

function showOnTimeline() {
  timeline.zoomToFinding();
  byId("timeline").scrollIntoView({ block: "nearest" });
  byId("lanes").focus({ preventScroll: true });
}

function markChosen() {
  const current = listItems.get(chosenFinding);
  for (const item of listItems.values()) item.setAttribute("aria-current", item === current);
}

function chooseFinding(finding) {
  chosenFinding = finding;
  markChosen();
  const shownFor = finding.processes.length > 1 && ` \u00b7 shown for ${report.timelines[finding.processes[0]].name}`;
  byId("detail").className = finding.severity;
  fill(byId("detail"),
    make("p", make("span.tone", `${SYMBOLS[finding.severity]} ${finding.severity}: ${finding.check}`),
      make("span.quiet", describeExtent(finding), shownFor)),
    make("h2", finding.message),
    finding.subjects.map((subject) => make("p.quiet", subject)),
    make("div.events", finding.events.map((event, index) => makeEvent(finding, event, index))),
    finding.help && make("p.help", make("b", "help: "), finding.help),
    make("div.footer", make("code.quiet", `ctxsan explain ${finding.check}`),
      makeButton("button", showOnTimeline, "Zoom the timeline to these events")));
  timeline.showFinding(finding);
}

function revealFinding(finding) {
  chooseFinding(finding);
  byId("findings").scrollIntoView({ block: "nearest" });
}

function makeListItem(finding) {
  const site = causeOf(finding)?.site;
  const item = makeButton(`button.item.${finding.severity}`, () => chooseFinding(finding),
    make("span.tone", `${SYMBOLS[finding.severity]} ${finding.check}`,
      make("span.quiet", ` ${finding.severity}${describeExtent(finding)}`)),
    make("span", finding.message),
    site && make("span.code.quiet", `${site.place}  ${site.function ?? ""}`));
  item.title = inert(finding.message);
  listItems.set(finding, item);
  return item;
}

function applyFilters() {
  const wanted = (finding) =>
    FILTERS.every(({ select, values, valuesOf }) =>
      !select.selectedIndex || valuesOf(finding).includes(values[select.selectedIndex - 1]));
  const findings = report.findings.filter(wanted).sort((a, b) => (a.new === false) - (b.new === false));
  listItems.clear();
  const items = make("div");
  const more = fillInPages(items, findings, makeListItem, 100);
  fill(byId("list"), items, more, !findings.length && make("p.quiet", "No finding passes these filters."));
  if (!findings.length) fill(byId("detail"));
  else chooseFinding(findings.includes(chosenFinding) ? chosenFinding : findings[0]);
}

function buildFilters() {
  for (const filter of FILTERS) {
    filter.values = [...new Set(report.findings.flatMap(filter.valuesOf))];
    if (filter.name !== "severity") filter.values.sort(new Intl.Collator("en", { numeric: true }).compare);
    filter.select = make("select", make("option", filter.all),
      filter.values.map((value) => make("option", filter.prefix, value)));
    filter.select.name = filter.name;
    filter.select.disabled = !filter.values.length;
    filter.select.setAttribute("aria-label", filter.name);
    filter.select.addEventListener("change", applyFilters);
    byId("filters").append(filter.select);
  }
}

function showFindings() {
  byId("findings").hidden = !report.findings.length;
  buildFilters();
  applyFilters();
  byId("list").addEventListener("keydown", (event) => {
    const { previousElementSibling, nextElementSibling } = event.target;
    const next = { ArrowUp: previousElementSibling, ArrowDown: nextElementSibling }[event.key];
    if (!next?.matches(".item")) return;
    event.preventDefault();
    next.focus();
    next.click();
  });
}
