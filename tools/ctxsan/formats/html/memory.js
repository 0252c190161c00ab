// What one process held in one place, a GPU say, over time: a step plot, stacked by library.
const memoryPlaces = report.timelines.flatMap(({ memory }, process) =>
  memory.filter(({ points }) => points.length).map((place) => ({ ...place, process })));

const nameMemoryPlace = ({ name, process, peak }) =>
  `${isJob ? `${report.timelines[process].name}, ` : ""}${name}: peak ${formatSize(peak)}`;

function makeShape(tag, attributes, ...children) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return fill(shape, ...children);
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

// Its time axis is the whole run's, as the timeline's is at first.
function makeMemoryPlot({ points, libraries, peak, process }, width) {
  const [LEFT, TOP, BOTTOM] = [210, 12, 160];
  const offset = report.processes[process].start;
  const most = Math.max(peak, 1, ...points.map(([, ...bytes]) => sum(bytes)));
  const xOf = (time) => LEFT + Math.max((offset + time - wholeRun.from) / (wholeRun.to - wholeRun.from), 0) * (width - LEFT);
  const yOf = (bytes) => BOTTOM - (bytes / most) * (BOTTOM - TOP);
  const end = Math.max(report.timelines[process].end, points.at(-1)[0]);
  const areas = libraries.map((_, library) => {
    const steps = points.map(([time, ...bytes]) => `H${xOf(time)}V${yOf(sum(bytes.slice(0, library + 1)))}`);
    const d = `M${xOf(points[0][0])} ${BOTTOM}${steps.join("")}H${xOf(end) + 1}V${BOTTOM}Z`;
    return makeShape("path", { d, fill: `var(--series-${library})` });
  });
  const scale = [0, most / 2, most].flatMap((bytes) => [
    makeShape("path", { d: `M${LEFT} ${yOf(bytes)}H${width}`, stroke: "var(--line)" }),
    makeShape("text", { x: LEFT - 10, y: yOf(bytes) + 4, "text-anchor": "end" }, bytes ? formatSize(Math.round(bytes)) : "0"),
  ]);
  const times = [[points[0][0], "start"], [end, "end"]]
    .filter(([, anchor]) => anchor === "start" || xOf(end) - xOf(points[0][0]) > 130)
    .map(([time, anchor]) =>
      makeShape("text", { x: xOf(time), y: BOTTOM + 16, "text-anchor": anchor }, formatDuration(offset + time)));
  const hints = points.map(([time, ...bytes], i) => {
    const lines = libraries.flatMap((name, library) => (bytes[library] ? [`${name} ${formatSize(bytes[library])}`] : []));
    const size = { x: xOf(time), y: TOP, width: Math.max(xOf(points[i + 1]?.[0] ?? end) - xOf(time), 1), height: BOTTOM - TOP };
    return makeShape("rect", { ...size, fill: "transparent" },
      makeShape("title", {}, `from ${formatDuration(offset + time)}: ${lines.join(", ") || "nothing"}`));
  });
  return makeShape("svg", { width, height: BOTTOM + 24, role: "img", "aria-label": "Memory over time, by library" },
    scale, areas.reverse(), times, hints);
}

function drawMemory() {
  const place = memoryPlaces[byId("memory-place").selectedIndex];
  fill(byId("memory-plot"), makeMemoryPlot(place, Math.max(byId("memory-plot").clientWidth, 400)));
  fill(byId("memory-legend"), place.libraries.map((name, library) => makeKey(`series-${library}`, name)));
  fill(byId("memory-holders"), place.holders.length > 0 && makeTable(place.holders, [
    ["at the peak", (holder) => formatSize(holder.at_peak)],
    ["at the end", (holder) => formatSize(holder.bytes)],
    ["library", (holder) => holder.library],
    ["kind", (holder) => holder.kind],
    ["allocated at", (holder) => (holder.place ? make("code", `${holder.place}  ${holder.function ?? ""}`) : "-")],
  ], 8));
}

function showMemory() {
  if (!memoryPlaces.length) return;
  const select = fill(byId("memory-place"), memoryPlaces.map((place) => make("option", nameMemoryPlace(place))));
  select.selectedIndex = memoryPlaces.indexOf(memoryPlaces.reduce((a, b) => (b.peak > a.peak ? b : a)));
  select.addEventListener("change", drawMemory);
  addEventListener("resize", drawMemory);
  byId("memory").hidden = false;
  drawMemory();
}
