// Puts the page together.
function showVerdict() {
  const { errors, warnings } = report.summary;
  const failed = report.summary.exit_status || report.processes.some(({ status, signal }) => status || signal);
  const tone = errors ? "error" : warnings || failed ? "warning" : "clean";
  // The closing line tells how the program ended before it counts the findings.
  const counts = Math.max(report.verdict.search(/(?<=; )\d+ errors?, /), 0);
  fill(byId("verdict"), `${SYMBOLS[tone]} ${report.verdict.slice(counts)}`).className = tone;
  fill(byId("ending"), counts > 0 && report.verdict.slice(0, counts - 2));
  document.title = `ctxsan: ${report.verdict.slice(counts)}`;
  const [only] = report.timelines;
  fill(byId("command"), report.title);
  fill(byId("run"), only && [
    report.run === null ? "several runs" : `run ${report.run}`,
    report.started,
    ...(isJob ? [] : counts ? [only.name] : [only.name, only.ending]),
  ].join(" \u00b7 "));
}

function showLegend() {
  const kinds = ["created", "primary", "green"].map((kind) => makeKey(kind, kind));
  const marks = ["error", "warning", "note"].map((severity) =>
    make("span", make(`span.tone.${severity}`, SYMBOLS[severity]), ` ${severity}`));
  fill(byId("legend"), kinds, marks, make("span", "upper tick: retain; lower tick: release or reset"));
  byId("trace-hint").hidden = report.timelines.some(({ threads }) => threads.length);
  byId("timeline").hidden = !lanes.length;
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  fill(byId("theme"), dark ? "Light theme" : "Dark theme").onclick = () => setTheme(!dark);
  timeline.layOut();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", (query) => setTheme(query.matches));
showVerdict();
showLegend();
setTheme(prefersDark.matches);
timeline.listen(revealFinding);
showFindings();
showMemory();
showTables();
