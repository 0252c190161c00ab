// What the timeline shows: its lanes, and the count of live contexts. Times are nanoseconds since
// the run began; a lane's own count from its process's start, which is `offset` later.
const lanes = [];
const laneIndex = new Map();
const laneKey = (process, type, id) => `${process} ${type} ${id}`;

function addLane(process, type, id, lane) {
  const offset = report.processes[process].start;
  laneIndex.set(laneKey(process, type, id), lanes.length);
  lanes.push({ process, type, offset, marks: [], ...lane });
}

function addThreadLane(process, thread, contexts) {
  const label = `${thread.name || "thread"} (${thread.tid})`;
  addLane(process, "thread", thread.tid, { label, thread, contexts });
}

function buildLanes() {
  const eventsOf = report.timelines.map(() => []);
  for (const finding of report.findings)
    for (const event of finding.events) if (event.thread !== null) eventsOf[processOf(finding, event)].push(event);

  report.timelines.forEach((timeline, process) => {
    if (isJob) addLane(process, "process", 0, { label: `${timeline.name}, ${timeline.ending}` });
    const contexts = new Map(timeline.contexts.map((context) => [context.id, context]));
    for (const context of timeline.contexts) {
      const label = `#${context.id} ${context.kind}, GPU ${context.gpu ?? "?"}`;
      addLane(process, "context", context.id, { label, context });
    }
    for (const thread of timeline.threads) addThreadLane(process, thread, contexts);
    for (const { thread: tid, thread_name: name } of eventsOf[process]) {
      if (!laneIndex.has(laneKey(process, "thread", tid)))
        addThreadLane(process, { tid, name, times: [], contexts: [] }, contexts);
    }
  });
}

const laneAt = (process, type, id) => lanes[laneIndex.get(laneKey(process, type, id))];

// A bind reads no clock, but a trace has it: the thread's last switch to that context.
function timeOfEvent(finding, event) {
  const thread = laneAt(processOf(finding, event), "thread", event.thread)?.thread;
  if (event.time !== null || !thread || !/^cuCtx(Set|Push)Current$/.test(event.call)) return event.time;
  const latest = lastAtMost(thread.times, finding.time ?? Infinity);
  return latest < 0 ? null : (thread.times[thread.contexts.lastIndexOf(event.context, latest)] ?? null);
}

// A finding is marked where it happened, and on every other context that it was folded from.
function markFindings() {
  for (const finding of report.findings) {
    if (finding.routine && !report.notes) continue;
    const [process] = finding.processes;
    const lane =
      laneAt(process, "context", finding.contexts[0]) ??
      laneAt(process, "thread", finding.events[0]?.thread);
    lane?.marks.push({ finding, time: finding.time ?? 0 });
  }
  for (const lane of lanes) {
    const finding = report.findings[lane.context?.finding];
    if (finding && (!finding.routine || report.notes) && !lane.marks.some((mark) => mark.finding === finding))
      lane.marks.push({ finding, time: lane.context.from });
  }
}

// A killed process may leave no word of when it ended. With `atMost`, its contexts count to the end.
function countLiveContexts(atMost) {
  const changes = [];
  for (const { context, offset } of lanes) {
    if (!context) continue;
    changes.push([offset + context.from, 1]);
    if (context.state !== "alive" && !(atMost && context.end_unseen)) changes.push([offset + context.to, -1]);
  }
  changes.sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  let count = 0;
  const counts = changes.map(([, step]) => (count += step));
  return {
    times: changes.map(([time]) => time),
    counts,
    peak: counts.reduce((most, each) => Math.max(most, each), 0),
  };
}

function measureRun() {
  const ends = report.timelines.map(({ end }, process) => report.processes[process].start + end);
  for (const [process, { memory }] of report.timelines.entries())
    for (const { points } of memory) ends.push(report.processes[process].start + (points.at(-1)?.[0] ?? 0));
  const to = ends.reduce((latest, end) => Math.max(latest, end), 1000);
  // A Python program may spend its first seconds on imports.
  const from = Math.min(live.times[0] ?? 0, to - 1000);
  const margin = (to - from) / 40;
  return { from: from - margin, to: to + margin };
}

buildLanes();
markFindings();
const live = countLiveContexts(false);
const liveAtMost = countLiveContexts(true);
const wholeRun = measureRun();
