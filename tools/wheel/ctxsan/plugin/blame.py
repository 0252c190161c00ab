"""Decides which test each finding belongs to, and which tests only suffered from it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ctxsan import _shim
from ctxsan._report import Event, Finding, Report
from ctxsan.plugin.settings import Settings

_LONGEST_TEST_LABEL = 400  # bytes; the shim takes 511, and a fixture's name follows
_FIXTURE_LABEL = re.compile(r"(?:(.*) > )?(setup|teardown) of fixture (.*)", re.DOTALL)
_FAULTS_OF_WORK = range(700, 722)  # other lasting errors may be the hardware's
_LEAKS = ("context-leak", "primary-leak")

COLLECTING = "collecting "  # how the labels before the first test begin

KILLED = "killed the CUDA context"
RESET = "reset the device"
LEFT_CAPTURING = "left a stream capture open"


def label_of_test(nodeid: str) -> str:
    text = _shim.encode(nodeid)
    if len(text) <= _LONGEST_TEST_LABEL:
        return text.decode()
    start = text[: _LONGEST_TEST_LABEL - 20].decode(errors="ignore")
    return f"{start}...#{hashlib.sha256(text).hexdigest()[:12]}"


def label_of_fixture(phase: str, name: str) -> str:
    """It lies inside its test's label, or where there is only one label, after that and " > "."""
    return f"{phase} of fixture {_shim.encode(name)[:80].decode(errors='ignore')}"


@dataclass(eq=False)
class Trial:
    """One run of one test, with the fixtures that were set up or torn down for it."""

    nodeid: str
    pid: int | None = None
    expected: Sequence[str] = ()
    failed: bool = False  # by itself, not by our doing
    met_fault: bool = False  # a CUDA call of its failed
    captures_before: int = 0
    left_capturing: bool = False
    order: int = 0
    began: float | None = None  # as time.time() gives it


@dataclass(frozen=True)
class Owner:
    trial: Trial
    phase: str = "call"
    fixture: str | None = None
    rivals: tuple[str, ...] = ()  # fixtures of the same trial that may have done it instead

    def __str__(self) -> str:
        if self.rivals:
            either = f"fixture {' or '.join(filter(None, [self.fixture, *self.rivals]))}"
            test = self.trial.nodeid
            return f"{either} of {test}" if self.fixture else f"{test} or its {either}"
        if self.fixture:
            return f"fixture {self.fixture}, in the {self.phase} of {self.trial.nodeid}"
        return self.trial.nodeid


@dataclass(eq=False)
class Charge:
    """A fault and who made it. With no culprit, it lies outside the tests or among `suspects`."""

    finding: Finding | None  # None: a capture was left open, and no call has failed of it
    pid: int | None
    culprit: Owner | None
    suspects: Sequence[Owner] = ()
    noticed_by: Sequence[Trial] = ()
    repeated_in: Sequence[Trial] = ()  # they met it too, in calls that the story leaves out
    outlived: bool = False  # it is a child's, which ran on after the test that it is labelled with
    harm: str | None = None  # what it did, if that lasts for the rest of the process
    fails: bool = True
    excused: bool = False
    victims: list[Trial] = field(default_factory=list)
    possible_victims: list[Trial] = field(default_factory=list)
    aftermath: list[Finding] = field(default_factory=list)

    @property
    def check(self) -> str:
        return self.finding.check if self.finding else "capture-broken"

    @property
    def since(self) -> int:
        """Its place in the order of the tests; -1 before the first."""
        owners = [self.culprit] if self.culprit else self.suspects
        return min((owner.trial.order for owner in owners), default=-1)

    def reaches(self, trial: Trial) -> bool:
        """Whether the harm was there when that test ran."""
        if not self.harm or trial.pid != self.pid or (self.culprit and self.culprit.trial is trial):
            return False
        if self.harm == LEFT_CAPTURING and not trial.captures_before:
            return False
        if self.culprit:
            return trial.order > self.since
        cause = self.finding.cause if self.finding else None
        if cause and any(label.startswith(COLLECTING) for label in cause.labels):
            return True
        return bool(self.noticed_by) and trial.order >= self.noticed_by[-1].order


@dataclass
class Judgement:
    charges: list[Charge]
    unmet: list[tuple[Trial, str]]  # checks that a marker expected in vain
    notes: list[tuple[Trial, Finding]]  # of calls that failed in a test that failed


class Trials:
    """The tests in the order in which they ran."""

    def __init__(self) -> None:
        self.all: list[Trial] = []
        self._by_label: dict[str, list[Trial]] = {}

    def add(self, trial: Trial) -> Trial:
        trial.order = len(self.all)
        self.all.append(trial)
        self._by_label.setdefault(label_of_test(trial.nodeid), []).append(trial)
        return trial

    def _find(self, label: str, pid: int) -> Trial | None:
        """A test may run on several workers, or again after a failure; `pid` may be its child's."""
        trials = self._by_label.get(label, [])
        return next((t for t in reversed(trials) if t.pid == pid), trials[-1] if trials else None)

    def successor_at(self, trial: Trial, time: float) -> Trial | None:
        """The later test that its process was running at that time, if any."""
        later = (each for each in reversed(self.all[trial.order + 1 :]) if each.pid == trial.pid)
        return next((each for each in later if each.began and each.began < time), None)

    def owner_of(self, labels: Sequence[str], pid: int) -> Owner | None:
        fixture: tuple[str, str] | None = None
        for label in reversed(labels):
            trial = self._find(label, pid)
            if not trial and (parts := _FIXTURE_LABEL.fullmatch(label)):
                trial, fixture = self._find(parts[1], pid), fixture or (parts[2], parts[3])
            if trial:
                return Owner(trial, *fixture) if fixture else Owner(trial)
        return None


def _in_order(owners: Iterable[Owner | None]) -> list[Owner]:
    return sorted(dict.fromkeys(filter(None, owners)), key=lambda owner: owner.trial.order)


def _is_reset(event: Event) -> bool:
    return event.call.startswith("cuDevicePrimaryCtxReset")


def _one_of(owners: Sequence[Owner]) -> Owner:
    """For owners within one trial."""
    first = min(owners, key=lambda owner: bool(owner.fixture))
    others = (owner.fixture for owner in owners if owner.fixture != first.fixture)
    return replace(first, rivals=tuple(dict.fromkeys(filter(None, others))))


def _judge_kill(
    charge: Charge, finding: Finding, owners: dict[int, Owner | None], waited: bool
) -> None:
    causes = [event for event in finding.events if event.role == "cause"]
    launches = [owners[id(e)] for e in causes or finding.events if causes or e.raw.get("suspect")]
    resets = _in_order(owners[id(event)] for event in finding.events if _is_reset(event))
    suspects = _in_order(launches)
    # Launches that the history has dropped are this test's, if the one before was waited for.
    whole = waited or not finding.raw.get("overflowed")
    one_test = len({owner.trial for owner in suspects}) == 1 and None not in launches
    charge.harm = KILLED
    if resets:  # a launch was given memory that the reset had taken
        charge.culprit, charge.harm = resets[0], RESET
    elif one_test and whole and finding.raw.get("result") in _FAULTS_OF_WORK:
        charge.culprit = _one_of(suspects)
    else:
        charge.culprit, charge.suspects = None, suspects


def _charge(finding: Finding, pid: int, trials: Trials, waited: bool) -> Charge:
    owners = {id(event): trials.owner_of(event.labels, pid) for event in finding.events}
    involved = list(dict.fromkeys(owner.trial for owner in _in_order(owners.values())))
    charge = Charge(finding, pid, owners.get(id(finding.cause)), noticed_by=involved)
    again = (trials.owner_of(labels, pid) for labels in finding.raw.get("noticed_under", ()))
    charge.repeated_in = [owner.trial for owner in again if owner]
    if finding.check == "context-killed":
        _judge_kill(charge, finding, owners, waited)
    elif finding.check == "capture-broken":
        began = [owners[id(e)] for e in finding.events if e.call.startswith("cuStreamBeginCapture")]
        if began and began[0] and began[0].trial.left_capturing:
            charge.culprit, charge.harm = began[0], LEFT_CAPTURING
    elif finding.check == "use-after-fork":  # some test had to be the first to use CUDA
        forked = [owners[id(event)] for event in finding.events if event.call == "fork"]
        charge.culprit = forked[0] if forked else charge.culprit
    elif finding.cause and _is_reset(finding.cause) and finding.severity != "note":
        charge.harm = RESET
    return charge


def _doubt_child(charge: Charge, finding: Finding, trials: Trials, started: float) -> None:
    """A child keeps its first label, but a pool or a fork server goes on to serve later tests."""
    owner = charge.culprit
    if not owner or charge.pid == owner.trial.pid:
        return
    cause = finding.cause.raw if finding.cause else {}
    time = started + (cause.get("time") or finding.raw["time"] or 0) / 1e9
    if running := trials.successor_at(owner.trial, time):
        charge.culprit, charge.suspects, charge.outlived = None, [owner, Owner(running)], True


def _made_in(charge: Charge) -> Trial | None:
    """The culprit's test, or else the last that the finding concerns."""
    if charge.culprit:
        return charge.culprit.trial
    return charge.noticed_by[-1] if charge.noticed_by else None


def _place(charge: Charge) -> int:
    trial = _made_in(charge)
    return trial.order if trial else -1


def _is_aftermath(charge: Charge, earlier: Charge) -> bool:
    """Whether `charge` may be no more than what the harm of `earlier` led to."""
    trial = _made_in(charge)
    if not trial or charge.pid != earlier.pid or not earlier.reaches(trial):
        return False
    if charge.harm in (RESET, LEFT_CAPTURING) and not trial.failed:
        return False
    failed_call = bool(charge.finding and charge.finding.raw.get("result"))
    return trial.failed or failed_call or charge.harm == KILLED


def _without_aftermath(charges: list[Charge]) -> list[Charge]:
    kept: list[Charge] = []
    lasting: list[Charge] = []
    for charge in sorted(charges, key=lambda charge: (_place(charge), charge.harm == KILLED)):
        origin = next((earlier for earlier in lasting if _is_aftermath(charge, earlier)), None)
        if origin and charge.finding:
            origin.aftermath.append(charge.finding)
        elif not origin:
            kept.append(charge)
            lasting += [charge] if charge.harm else []
    return sorted(kept, key=lambda charge: charge.since)


def _name_victims(charges: list[Charge], trials: Trials) -> None:
    blamed = {charge.culprit.trial for charge in charges if charge.culprit and charge.fails}
    for trial in trials.all:
        if not trial.failed or trial in blamed:
            continue
        reached = [charge for charge in charges if charge.reaches(trial)]
        used = [
            charge
            for charge in charges
            if charge.fails and charge.culprit and trial.order > charge.since
            if trial in charge.noticed_by or trial in charge.repeated_in
        ]
        if reached and (trial.met_fault or used):
            reached[0].victims.append(trial)
        elif used:
            used[0].victims.append(trial)
        elif reached:
            reached[0].possible_victims.append(trial)


def _charges_for_open_captures(
    trials: Trials, settings: Settings, found: set[tuple[Trial | None, str]]
) -> Iterator[Charge]:
    """Those that no finding tells of, since a later test ended them or the process still runs."""
    for trial in trials.all:
        if trial.left_capturing and (trial, "capture-broken") not in found:
            found.add((trial, "capture-broken"))
            charge = Charge(None, trial.pid, Owner(trial), harm=LEFT_CAPTURING)
            charge.excused = "capture-broken" in trial.expected
            charge.fails = settings.fails("error") and not charge.excused
            yield charge


def judge(report: Report, trials: Trials, settings: Settings, since: float = 0) -> Judgement:
    """`since` leaves out processes that only share the run's name."""
    charges, notes = [], []
    found: set[tuple[Trial | None, str]] = set()
    own = {trial.pid for trial in trials.all}
    for finding, excused in [
        *((each, False) for each in report.findings),
        *((each, True) for each in report.excused),
    ]:
        process = report.process_of(finding)
        if process.started < since and process.pid not in own:
            continue
        charge = _charge(finding, process.pid, trials, waited=not settings.no_sync)
        _doubt_child(charge, finding, trials, process.started)
        owners = charge.suspects if charge.outlived else [charge.culprit] if charge.culprit else []
        for owner in owners:
            found.add((owner.trial, finding.check))
            excused |= finding.check in owner.trial.expected
        excused |= bool(finding.raw.get("routine"))
        # A child that was terminated might have cleaned up, had it been let.
        doubtful = finding.check in _LEAKS and process.ending != "exited"
        charge.fails = settings.fails(finding.severity) and not excused and not doubtful
        if charge.fails or not (excused or finding.severity == "note"):
            charges.append(charge)
        elif charge.harm == KILLED:  # nothing works afterwards, whoever has excused it
            charge.excused = True
            charges.append(charge)
        elif not excused and finding.raw.get("result"):
            notes += [(each, finding) for each in charge.noticed_by[-1:] if each.failed]
    charges += _charges_for_open_captures(trials, settings, found)
    charges = _without_aftermath(charges)
    _name_victims(charges, trials)
    victims = {trial for charge in charges for trial in charge.victims}
    unmet = [(t, check) for t in trials.all for check in t.expected if (t, check) not in found]
    return Judgement(charges, unmet, [note for note in notes if note[0] not in victims])
