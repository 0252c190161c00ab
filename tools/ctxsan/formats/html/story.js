// A finding's story: a card for each event, and the suspects of a killed context by stream.
function makeFrame(frame, style) {
  const name = `${style === "via" ? "via " : ""}${frame.function ?? "??"}`;
  return make(`div.frame.${style}`, make("span", name, frame.inlined && " (inlined)"), make("span", frame.place));
}

function makeStack(event) {
  const everyFrame = make("div.frames.code", event.stack.map((frame) => makeFrame(frame, frame.view === "shown" ? "own" : "folded")));
  if (report.full_stacks) return [everyFrame];
  const [lead, ...callers] = event.stack.filter((frame) => frame.view === "shown");
  const allFrames = make("details", make("summary", `All ${event.stack.length} frames`), everyFrame);
  if (!event.stack.length) return [make("p.frames.quiet", "no stack")];
  if (!lead) return [make("p.frames.quiet", "no frame of the program's own"), allFrames];
  const entryPoints = event.stack.filter((frame) => frame.view === "via").reverse();
  const frames = make("div.frames.code", makeFrame(lead, "lead"),
    entryPoints.map((frame) => makeFrame(frame, "via")), callers.map((frame) => makeFrame(frame, "own")));
  const folded = event.stack.length > callers.length + 1;
  return [frames, folded && allFrames];
}

function makeExcerpt(event, reach) {
  const lines = event.excerpt.filter(([number]) => Math.abs(number - event.site.line) <= reach);
  const indent = Math.min(...lines.map(([, text]) => (text ? text.search(/\S/) : Infinity)));
  return lines.length > 0 && make("div.excerpt.code", lines.map(([number, text]) =>
    make(number === event.site.line ? "div.here" : "div", make("span", number), text.slice(indent))));
}

// The heading is the text report's. Its role, its call and its thread are set apart.
function makeHeading(finding, index) {
  const event = finding.events[index];
  const heading = finding.headings[index];
  const [, role, joint, call, thread] = /^(.*?)(: | by | in )(.*?) (on thread .*)$/s.exec(heading) ?? [];
  if (event.heading || !role) return [make("b", heading)];
  return [make("b", role), joint, make("code", call), make("span.quiet.thread", thread)];
}

function makeEventBody(finding, index) {
  const event = finding.events[index];
  const launch = finding.launches[index];
  return [
    launch && make("p.detail.code", launch),
    event.detail && make("p.detail", event.detail),
    makeExcerpt(event, 2),
    ...makeStack(event),
  ];
}

function makeEvent(finding, index) {
  const event = finding.events[index];
  const isCause = event === causeOf(finding);
  const subject = finding.contexts.length > 1 && event.context !== null && `context #${event.context}: `;
  const heading = make("h3", isCause && event.role !== "cause" && make("span.tag", "cause"), make("span.number", index + 1), subject,
    makeHeading(finding, index));
  const style = isCause ? ".cause" : event.role === "faulted" ? ".faulted" : "";
  return make(`div.event${style}`, heading, makeEventBody(finding, index));
}

// One line, and the rest when it is opened. A pointer into lost memory is too telling to fold.
function makeSuspect(finding, index) {
  const event = finding.events[index];
  const row = make("details.suspect", make("summary", make("span.number", index + 1),
    make("span.kernel.code", finding.launches[index]?.match(/^(.*)<<</s)?.[1] ?? event.kernel ?? event.api_call ?? event.call),
    event.count > 1 && make("span.quiet", `${event.count} times`),
    make("span.place.code", event.site?.place ?? "no stack")));
  row.addEventListener("toggle", () => row.append(make("div", make("h3", makeHeading(finding, index)),
    makeEventBody(finding, index))), { once: true });
  row.open = Boolean(event.detail);
  return row;
}

function makeStreams(finding) {
  const streams = new Map();
  finding.events.forEach((event, index) => {
    if (event.role !== "suspect") return;
    const context = finding.contexts.length > 1 && event.context !== null ? ` of context #${event.context}` : "";
    const name = formatStream(event.stream) + context;
    streams.set(name, streams.get(name) ?? []).get(name).push(index);
  });
  return [...streams].map(([name, indexes]) => {
    const rows = make("div");
    const more = fillInPages(rows, indexes, (index) => makeSuspect(finding, index), 30);
    return make("div.event.stream", make("h3", make("b", formatCount(indexes.length, "suspect")), ` on ${name}`), rows, more);
  });
}

function makeStory(finding) {
  const grouped = hasSuspects(finding);
  const cards = [...finding.events.keys()].filter((index) => !grouped || finding.events[index].role !== "suspect");
  return [
    grouped && make("div.streams", makeStreams(finding)),
    make("div.events", cards.map((index) => makeEvent(finding, index))),
    ...(finding.remarks ?? []).map((remark) => make("p.remark", remark)),
    finding.driver_log && make("p.remark", "the driver says: ", make("code", finding.driver_log)),
  ];
}
