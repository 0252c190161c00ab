// The list of findings, its filters, and the chosen one.
const ranksOf = (finding) => finding.ranks.map(String);
const librariesOf = (finding) => finding.events.map((event) => event.library).filter(Boolean);
const labelsOf = (finding) =>
  [finding.label, ...(finding.by_label ?? []).map(({ label }) => label)].filter(Boolean);

const FILTERS = [
  { name: "severity", all: "All severities", valuesOf: (finding) => [finding.severity] },
  { name: "check", all: "All checks", valuesOf: (finding) => [finding.check] },
  { name: "library", all: "All libraries", valuesOf: librariesOf },
  { name: "rank", all: "All ranks", valuesOf: ranksOf, prefix: "rank " },
  { name: "label", all: "All labels", valuesOf: labelsOf },
];

const listItems = new Map();
let chosenFinding = null;

function describeExtent(finding) {
  return [
    finding.count > finding.processes.length && `${finding.count} ${["context-killed", "out-of-memory"].includes(finding.check) ? "calls failed" : "times"}`,
    isJob && finding.where,
    finding.new === false && "in the baseline",
  ].filter(Boolean).map((part) => ` \u00b7 ${part}`).join("");
}

function describeLabels(finding) {
  const quote = (label) => `"${label}"`;
  const others = [...new Set(labelsOf(finding))].filter((label) => label !== finding.label);
  const more = others.length > 3 ? ` and ${others.length - 3} more` : "";
  return `during ${(finding.labels ?? [finding.label]).map(quote).join(" > ")}` +
    (others.length ? `; also during ${others.slice(0, 3).map(quote).join(", ")}${more}` : "");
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
      make("span.quiet", finding.error && !finding.message.includes(finding.error) && ` \u00b7 ${finding.error} (${finding.result})`,
        describeExtent(finding), shownFor)),
    make("h2", finding.message),
    finding.subjects.map((subject) => make("p.quiet", subject)),
    finding.label && make("p", describeLabels(finding)),
    makeStory(finding),
    finding.help && make("p.help", make("b", "help: "), finding.help),
    suspectsOf(finding).length > 0 && !report.timelines[finding.processes[0]].exact &&
      make("p.help", make("b", "next: "), "to learn which launch faulted, run with ", make("code", "ctxsan run --faults exact")),
    make("div.footer", make("code.quiet", `ctxsan explain ${finding.check}`),
      makeButton("button", showOnTimeline, "Zoom the timeline to these events")));
  timeline.showFinding(finding);
}

function revealFinding(finding) {
  if (finding.routine && !byId("notes").checked) byId("notes").click();
  chooseFinding(finding);
  byId("findings").scrollIntoView({ block: "nearest" });
}

function makeListItem(finding) {
  const site = causeOf(finding)?.site;
  const item = makeButton(`button.item.${finding.severity}`, () => chooseFinding(finding),
    make("span.tone", `${SYMBOLS[finding.severity]} ${finding.check}`,
      make("span.quiet", ` ${finding.severity}${describeExtent(finding)}`)),
    make("span", finding.message),
    hasSuspects(finding) && make("span.quiet", formatCount(suspectsOf(finding).length, "suspect")),
    site && make("span.code.quiet", `${site.place}  ${site.function ?? ""}`));
  item.title = inert(finding.message);
  listItems.set(finding, item);
  return item;
}

function applyFilters() {
  const wanted = (finding) =>
    FILTERS.every(({ select, values, valuesOf }) =>
      !select.selectedIndex || valuesOf(finding).includes(values[select.selectedIndex - 1]));
  // Choosing notes, or a check, asks for them as the box does.
  const asked = byId("notes").checked || FILTERS.slice(0, 2).some(({ select }) => select.selectedIndex);
  const findings = report.findings.filter((finding) => wanted(finding) && (asked || !finding.routine));
  findings.sort((a, b) => (a.new === false) - (b.new === false));
  const onlyNotes = report.findings.every((finding) => finding.routine) && !asked;
  listItems.clear();
  const items = make("div");
  const more = fillInPages(items, findings, makeListItem, 100);
  fill(byId("list"), items, more, !findings.length && make("p.quiet",
    onlyNotes ? "Nothing to act on." : "No finding passes these filters."));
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
    filter.select.hidden = !filter.values.length;
    filter.select.setAttribute("aria-label", filter.name);
    filter.select.addEventListener("change", applyFilters);
    byId("notes-choice").before(filter.select);
  }
  const notes = report.findings.filter((finding) => finding.routine).length;
  byId("notes-choice").hidden = !notes;
  byId("notes-choice").append(` Show ${formatCount(notes, "routine note")}`);
  byId("notes").checked = report.notes;
  byId("notes").addEventListener("change", applyFilters);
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
