// The timeline's canvas. It draws only the lanes in sight, and at most one span for each pixel.
const timeline = (() => {
  const [LABELS, AXIS, PLOT, ROW] = [210, 22, 44, 24];
  const TOP = AXIS + PLOT;
  const MAX_HEIGHT = 438;
  const SHORTEST_VIEW = 200;
  const box = byId("lanes");
  const canvas = byId("canvas");
  const pen = canvas.getContext("2d");
  const view = { ...wholeRun };
  let [width, height] = [0, 0];
  let colours = {};
  let chosen = null;
  let requested = false;

  const xOf = (time) => LABELS + ((time - view.from) / (view.to - view.from)) * (width - LABELS);
  const timeOf = (x) => view.from + ((x - LABELS) / (width - LABELS)) * (view.to - view.from);
  const yOf = (index) => TOP + index * ROW - box.scrollTop;
  const range = (least, most) => (least === most ? `${least}` : `${least} to ${most}`);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  function rectangle(colour, x, y, w, h) {
    pen.fillStyle = colours[colour];
    pen.fillRect(x, y, w, h);
  }

  function write(colour, text, x, y, { align = "left", font = "12px", room = Infinity } = {}) {
    pen.font = `${font} system-ui, "Liberation Sans", sans-serif`;
    let shown = inert(text).slice(0, 200);
    while (shown.length > 2 && pen.measureText(shown).width > room)
      shown = `${shown.slice(0, Math.floor(shown.length * 0.9) - 1)}\u2026`;
    pen.fillStyle = colours[colour];
    pen.textAlign = align;
    pen.fillText(shown, x, y);
  }

  function span(lane, context, from, to, y, label) {
    const left = Math.max(xOf(lane.offset + from), LABELS);
    const right = Math.min(xOf(lane.offset + to), width);
    if (right < left) return;
    rectangle(context.kind, left, y + 4, Math.max(right - left - 0.5, 1.5), ROW - 8);
    if (right - left > 44) write("on-bar", label, left + 16, y + ROW / 2, { room: right - left - 20 });
  }

  function drawContext(lane, y) {
    const { context } = lane;
    const state = context.state === "ended" ? "" : ` \u00b7 ${context.state}`;
    if (context.end_unseen) {
      pen.globalAlpha = 0.35;
      span(lane, context, context.to, Infinity, y, "");
      pen.globalAlpha = 1;
      const x = Math.max(xOf(lane.offset + context.to), LABELS) + 16;
      if (width - x > 44)
        write("text", `${context.opened} \u00b7 end not seen`, x, y + ROW / 2, { room: width - x });
    }
    span(lane, context, context.from, context.to, y, context.opened + state);
    let lastX = -1;
    for (const [time, what] of context.steps) {
      const x = Math.round(xOf(lane.offset + time));
      if (x === lastX || x < LABELS || x > width) continue;
      rectangle("text", (lastX = x), what === "retained" ? y + 1 : y + ROW - 7, 1.5, 6);
    }
  }

  function drawThread(lane, y) {
    const { times, contexts } = lane.thread;
    const end = report.timelines[lane.process].end;
    const at = (x) => lastAtMost(times, timeOf(x) - lane.offset);
    for (let i = Math.max(at(LABELS), 0); i < times.length; ) {
      const x = xOf(lane.offset + times[i]);
      if (x > width) break;
      const context = lane.contexts.get(contexts[i]);
      if (context) span(lane, context, times[i], times[i + 1] ?? end, y, `#${context.id}`);
      i = context ? Math.max(i + 1, at(x + 1)) : i + 1;
    }
  }

  function drawMarks(lane, y) {
    for (const { finding, time } of lane.marks) {
      const x = xOf(lane.offset + time);
      if (x < LABELS) continue;
      rectangle("panel", x - 7, y + 4, 14, ROW - 8);
      write(finding.severity, SYMBOLS[finding.severity], x, y + ROW / 2, { align: "center" });
    }
  }

  function drawLane(lane, y) {
    if (lane.type === "process") {
      rectangle("sunken", 0, y, width, ROW);
      write("text", lane.label, 14, y + ROW / 2, { font: "600 12px" });
      return;
    }
    if (chosen?.lanes.has(lane)) rectangle("chosen", 0, y, width, ROW);
    (lane.context ? drawContext : drawThread)(lane, y);
    drawMarks(lane, y);
    const indent = isJob ? 24 : 14;
    write(lane.context ? "text" : "quiet", lane.label, indent, y + ROW / 2, { room: LABELS - indent - 6 });
  }

  // Numbered as in the finding's story. Pins that would hide each other stand side by side.
  function drawPins() {
    const nextFree = new Map();
    for (const { index, time, number, colour } of chosen?.pins ?? []) {
      const exact = xOf(time);
      if (exact < LABELS) continue;
      const x = Math.max(exact, nextFree.get(index) ?? 0);
      const y = yOf(index) + ROW / 2;
      nextFree.set(index, x + 18);
      pen.beginPath();
      pen.arc(x, y, 9, 0, 2 * Math.PI);
      pen.fillStyle = colours[colour];
      pen.fill();
      write("on-mark", number, x, y + 0.5, { align: "center", font: "700 12px" });
    }
  }

  function drawAxis() {
    const rough = ((view.to - view.from) * 110) / (width - LABELS);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const [unit, size] = view.to >= 1e9 ? ["s", 1e9] : ["ms", 1e6];
    const digits = clamp(Math.ceil(Math.log10(size / step)), 0, 9);
    for (let tick = Math.max(Math.ceil(view.from / step), 0); tick * step < view.to; tick++) {
      const x = Math.round(xOf(tick * step));
      rectangle("line", x, 4, 1, TOP - 4);
      write("quiet", `${((tick * step) / size).toFixed(digits)} ${unit}`, x + 5, AXIS / 2 + 1);
    }
  }

  function drawLiveCount() {
    write("text", "live contexts", 14, AXIS + PLOT / 2);
    write("quiet", `peak ${range(live.peak, liveAtMost.peak)}`, LABELS - 10, AXIS + PLOT / 2, { align: "right" });
    let i = lastAtMost(live.times, view.from);
    for (let x = LABELS, before = null; x < width && live.peak; x++) {
      let most = live.counts[i] ?? 0;
      for (const until = timeOf(x + 1); live.times[i + 1] <= until; )
        most = Math.max(most, live.counts[++i]);
      const tall = most && Math.max((most / live.peak) * (PLOT - 6), 2);
      before ??= tall;
      rectangle("note-wash", x, TOP - tall, 1, tall);
      rectangle("note", x, TOP - Math.max(tall, before), 1, Math.abs(tall - before) + (most && 1.5));
      before = tall;
    }
  }

  function draw() {
    requested = false;
    if (width <= LABELS) return;
    pen.textBaseline = "middle";
    rectangle("panel", 0, 0, width, height);
    const first = Math.floor(box.scrollTop / ROW);
    for (let i = first; i < lanes.length && yOf(i) < height; i++) drawLane(lanes[i], yOf(i));
    drawPins();
    rectangle("panel", 0, 0, width, TOP);
    drawAxis();
    drawLiveCount();
    rectangle("line", 0, TOP, width, 1);
  }

  function redraw() {
    if (!requested) requestAnimationFrame(draw);
    requested = true;
  }

  function layOut() {
    const full = TOP + lanes.length * ROW + 6;
    height = Math.min(full, MAX_HEIGHT);
    byId("lanes-extent").style.height = `${full - height}px`;
    canvas.style.height = `${height}px`;
    width = box.clientWidth;
    canvas.style.width = `${width}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(box);
    const names = "panel sunken line text quiet chosen on-mark on-bar error warning note note-wash created primary green";
    colours = Object.fromEntries(names.split(" ").map((name) => [name, style.getPropertyValue(`--${name}`)]));
    draw();
  }

  function setView(from, length) {
    const size = clamp(length, SHORTEST_VIEW, wholeRun.to - wholeRun.from);
    view.from = clamp(from, wholeRun.from, wholeRun.to - size);
    view.to = view.from + size;
    redraw();
  }

  function zoom(factor, centre = (view.from + view.to) / 2) {
    setView(centre - (centre - view.from) * factor, (view.to - view.from) * factor);
  }

  function pan(fraction) {
    setView(view.from + fraction * (view.to - view.from), view.to - view.from);
  }

  function describeContext(context) {
    const holders = new Map();
    for (const [, what, holder] of context.steps)
      if (what === "retained") holders.set(holder, (holders.get(holder) ?? 0) + 1);
    return [
      `context #${context.id}: ${context.kind}, GPU ${context.gpu ?? "?"}, ID: ${formatId(context)}`,
      `opened at ${context.opened}`,
      `${context.end_unseen ? "last seen" : context.state}, after ${formatDuration(context.to - context.from)}`,
      ...[...holders].map(([holder, count]) => `retained ${count}\u00d7 by ${holder}`),
    ];
  }

  // What lies under the pointer: lines for the tooltip, and the finding if it is a mark.
  function inspect({ offsetX: x, offsetY: y }) {
    if (y < TOP) {
      const count = ({ counts, times }) => counts[lastAtMost(times, timeOf(x))] ?? 0;
      return { lines: x > LABELS ? [`${range(count(live), count(liveAtMost))} alive`] : [] };
    }
    const lane = lanes[Math.floor((y - TOP + box.scrollTop) / ROW)];
    const { finding } = lane?.marks.find(({ time }) => Math.abs(xOf(lane.offset + time) - x) < 9) ?? {};
    if (finding) return { finding, lines: [`${finding.severity}: ${finding.check}`, finding.message] };
    const current = lane?.thread?.contexts[lastAtMost(lane.thread.times, timeOf(x) - lane.offset)];
    const context = lane?.context ?? lane?.contexts?.get(current);
    return { lines: context ? describeContext(context) : [] };
  }

  function showTooltip(event) {
    const { lines, finding } = inspect(event);
    const tooltip = fill(byId("tooltip"), lines.map((line) => make("div", line)));
    tooltip.hidden = !lines.length;
    tooltip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - 500)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
    canvas.style.cursor = finding ? "pointer" : "";
  }

  function listen(chooseFinding) {
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) return showTooltip(event);
      dragged += Math.abs(event.movementX);
      pan(-event.movementX / (width - LABELS));
    });
    canvas.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
    canvas.addEventListener("click", (event) => {
      const { finding } = inspect(event);
      if (finding && dragged < 4) chooseFinding(finding);
    });
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 300), timeOf(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / width);
      else return;
      event.preventDefault();
    }, { passive: false });
    const keys = {
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      0: () => zoom(1e18),
      ArrowLeft: () => pan(-0.2),
      ArrowRight: () => pan(0.2),
    };
    box.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      keys[event.key]();
      event.preventDefault();
    });
    for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["zoom-all", "0"]])
      byId(id).addEventListener("click", keys[key]);
    box.addEventListener("scroll", redraw);
    new ResizeObserver(() => box.clientWidth !== width && requestAnimationFrame(layOut)).observe(box);
  }

  // Pins the finding's events on their context's and their thread's lanes.
  function showFinding(finding) {
    const cause = causeOf(finding);
    chosen = { lanes: new Set(), pins: [] };
    finding.events.forEach((event, i) => {
      const process = processOf(finding, event);
      const time = timeOfEvent(finding, event);
      for (const key of [laneKey(process, "context", event.context), laneKey(process, "thread", event.thread)]) {
        const index = laneIndex.get(key);
        if (index === undefined) continue;
        chosen.lanes.add(lanes[index]);
        const colour = event === cause ? finding.severity : "text";
        if (time !== null)
          chosen.pins.push({ index, time: lanes[index].offset + time, number: i + 1, colour });
      }
    });
    chosen.pins.sort((a, b) => a.time - b.time);
    if (chosen.pins.some(({ time }) => time < view.from || time > view.to)) zoom(1e18);
    const top = Math.min(...chosen.pins.map(({ index }) => index));
    if (chosen.pins.length && (yOf(top) < TOP || yOf(top) > height - 3 * ROW)) box.scrollTop = (top - 1) * ROW;
    redraw();
  }

  function zoomToFinding() {
    if (!chosen?.pins.length) return;
    const [from, to] = [chosen.pins[0].time, chosen.pins.at(-1).time];
    const margin = Math.max((to - from) / 4, 20000);
    setView(from - margin, to - from + 2 * margin);
  }

  return { view, layOut, draw, listen, showFinding, zoomToFinding, pins: () => chosen?.pins ?? [] };
})();
