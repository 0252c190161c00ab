// The tables below the timeline. A column is its heading and a function that gives its cell.
function makeTable(items, allColumns, pageSize) {
  const columns = allColumns.filter(Boolean);
  const body = make("tbody");
  const makeRow = (item) => make("tr", columns.map(([, cell]) => make("td", cell(item))));
  const more = fillInPages(body, items, makeRow, pageSize);
  const head = make("thead", make("tr", columns.map(([heading]) => make("th", heading))));
  return [make("div.scroll", make("table", head, body)), more];
}

function addTable(id, title, items, columns) {
  if (!items.length) return;
  const section = make("section", make("div.bar", make("h2", title), make("span.quiet", items.length)),
    makeTable(items, columns, 50));
  section.id = id;
  byId("tables").append(section);
}

function linkToFinding(finding) {
  return finding && (!finding.routine || report.notes) && makeButton(`button.tone.${finding.severity}`, () => revealFinding(finding),
    `${SYMBOLS[finding.severity]} ${finding.check}`);
}

const makePlace = (place) => (place ? make("code", place) : "-");

function showEndings() {
  const name = ({ process }) => report.timelines[process].name;
  const failures = report.processes.flatMap(({ last_failure: failure }, process) =>
    failure ? [{ ...failure, ...failure.events[0], process }] : []);
  addTable("failures", "The last failed call", failures, [
    isJob && ["process", name],
    ["call", (failure) => make("code", failure.api_call ?? failure.call)],
    ["error", (failure) => `${failure.error} (${failure.result})`],
    ["at", (failure) => makePlace(failure.site?.place)],
    ["explained by", (failure) => linkToFinding(report.findings[failure.finding]) || "-"],
  ]);
  const waits = report.timelines.flatMap(({ waits }, process) => waits.map((wait) => ({ ...wait, process })));
  addTable("waits", "Waiting when last seen", waits, [
    isJob && ["process", name],
    ["thread", (wait) => wait.thread],
    ["in", (wait) => make("code", wait.call)],
    ["for", (wait) => formatDuration(wait.duration)],
    ["at", (wait) => makePlace(wait.place)],
    ["for these launches", (wait) => wait.launches.map(({ kernel, place }) => make("div.code", `${kernel}  ${place ?? ""}`))],
  ]);
}

function showTables() {
  showEndings();
  const wasteful = report.gpus.some((gpu) => gpu.wasted_memory);
  addTable("gpus", "GPUs", isJob || wasteful ? report.gpus : [], [
    ["host", (gpu) => gpu.host],
    ["GPU", (gpu) => make("code", gpu.uuid ?? "?")],
    ["name", (gpu) => gpu.name],
    ["contexts held by", (gpu) => gpu.where],
    ["overhead (estimated)", (gpu) => formatSize(gpu.estimated_memory)],
    ["wasted by strays", (gpu) => gpu.wasted_memory
      ? make("span.tone.warning", `${SYMBOLS.warning} ${formatSize(gpu.wasted_memory)}`) : "-"],
  ]);
  addTable("contexts", "Contexts", lanes.filter((lane) => lane.context), [
    isJob && ["process", ({ process }) => report.timelines[process].name],
    ["context", ({ context }) => `#${context.id}`],
    ["kind", ({ context }) => context.kind],
    ["GPU", ({ context }) => context.gpu ?? "?"],
    ["ID", ({ context }) => formatId(context)],
    ["state", ({ context }) => context.state],
    ["set-up time", ({ context }) => formatDuration(context.cost)],
    ["overhead (estimated)", ({ context }) => formatSize(context.memory)],
    ["opened at", ({ context }) => make("code", context.opened)],
    ["finding", ({ context }) => linkToFinding(report.findings[context.finding])],
  ]);
  addTable("suppressions", "Suppressions", report.suppressions, [
    ["rule", (rule) => make("code", rule.rule)],
    ["from", (rule) => `${rule.file}:${rule.line}`],
    ["matched", (rule) => rule.count || "unused"],
  ]);
  addTable("caveats", "About this report", report.caveats, [
    ["what it could not see or tell", (caveat) => caveat.message],
    isJob && ["in", (caveat) => caveat.where],
  ]);
}
