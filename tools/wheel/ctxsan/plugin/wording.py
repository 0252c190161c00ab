"""What the plug-in says about a charge."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ctxsan.plugin.blame import KILLED, Charge, Trial

_NAMES_SHOWN = 3
_MORE_LEAKS = re.compile(r"and \d+ more from its call site were")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _is_unsolved(charge: Charge) -> bool:
    return charge.harm == KILLED and not charge.culprit and bool(charge.noticed_by)


def _fault(charge: Charge) -> str:
    if charge.finding:
        more = charge.finding.count - 1  # the message counts the leaks of other tests too
        own = f"and {more} more from its call site were" if more else "was"
        return _MORE_LEAKS.sub(own, charge.finding.headline)
    return "error[capture-broken]: a stream capture was begun and never ended"


def who(charge: Charge) -> str:
    if charge.culprit:
        return _printable(str(charge.culprit))
    if charge.outlived:
        return "a child process"
    return "a launch of unknown origin" if _is_unsolved(charge) else "code outside any test"


def headline(charge: Charge) -> str:
    if charge.culprit and charge.culprit.rivals:
        return f"ctxsan: {who(charge)}: {_fault(charge)}"
    fixture = charge.culprit and charge.culprit.fixture
    return f"ctxsan: {f'fixture {_printable(fixture)}: ' if fixture else ''}{_fault(charge)}"


def story(charge: Charge) -> str:
    rest = "\n  help: end the capture on every path out of the test, as a `with` block does"
    if charge.finding:
        rest = str(charge.finding).partition("\n")[2]
    return "\n".join([headline(charge), rest])


def victim_line(charge: Charge, certain: bool) -> str:
    cause = f"which {charge.harm}" if charge.harm else f"see its {charge.check}"
    return f"ctxsan: {'' if certain else 'possibly a '}victim of {who(charge)}, {cause}"


def _names(trials: Sequence[Trial], all_names: bool) -> Iterator[str]:
    shown = trials if all_names or len(trials) <= _NAMES_SHOWN + 1 else trials[:_NAMES_SHOWN]
    yield from (f"    {_printable(trial.nodeid)}" for trial in shown)
    if len(shown) < len(trials):
        yield f"    and {len(trials) - len(shown)} more; -v lists them"


def heading(charge: Charge) -> str:
    if charge.outlived:
        return "A child process made a fault, and ctxsan cannot tell for which test"
    if _is_unsolved(charge):
        return "The CUDA context was killed, and ctxsan cannot tell by which test"
    return f"{who(charge)} {charge.harm}" if charge.harm else who(charge)


def details(charges: Sequence[Charge], all_names: bool) -> Iterator[str]:
    """The lines under a heading that these share."""
    for charge in charges:
        yield f"  {_fault(charge)}"
        if charge.outlived:
            starter, running = (_printable(str(owner)) for owner in charge.suspects)
            yield f"    it or its parent was started by {starter}"
            yield f"    the fault came during {running}"
            continue
        if charge.finding and charge.check == "primary-leak" and charge.finding.count > 1:
            yield "  the oldest was taken here; ctxsan cannot tell which tests took the rest"
        if charge.culprit and charge.culprit.rivals:
            yield "  ctxsan cannot tell which; to find out, run again with CTXSAN_FAULTS=exact"
        if charge.suspects and _is_unsolved(charge):
            yield "  launches that had not been waited for came from:"
            yield from (f"    {_printable(str(owner))}" for owner in charge.suspects)
        if _is_unsolved(charge):
            yield "  to find the one launch, run again with CTXSAN_FAULTS=exact"
    victims = [trial for charge in charges for trial in charge.victims]
    if victims:
        yield f"  {count(len(victims), 'test')} failed because of it:"
        yield from _names(victims, all_names)
    possible = [trial for charge in charges for trial in charge.possible_victims]
    if possible:
        yield f"  {count(len(possible), 'test')} failed after it with no CUDA error:"
        yield from _names(possible, all_names)
    later = Counter(each.check for charge in charges for each in charge.aftermath)
    if later:
        listed = ", ".join(f"{check} ({n})" if n > 1 else check for check, n in later.items())
        yield f"  found after it, and blamed on no other test: {listed}"
