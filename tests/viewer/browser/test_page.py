"""The HTML report in a real browser."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from chromium import BROWSER, Chromium

JOB = 'python3 "$ROOT/tests/bench/viewer_logs.py" . 60 8; ctxsan report -o page.html .'
SAMPLE = 'ctxsan report -o page.html "$LOG"'
SUSPECTS = 'ctxsan report -o page.html "$SAMPLES/faults/suspects.jsonl"'


@unittest.skipUnless(BROWSER, "Chromium is not installed: `make setup-all` gets it")
class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Chromium()
        cls.addClassCleanup(cls.page.close)

    def show(self, script):
        """Runs a script that writes page.html, and opens that."""
        folder = tempfile.TemporaryDirectory(prefix="ctxsan-test-")
        self.addCleanup(folder.cleanup)
        prelude = Path(os.environ["ROOT"], "tests/viewer/prelude.sh")
        command = ["bash", "-c", f'. "{prelude}"; {script}']
        done = subprocess.run(command, cwd=folder.name, capture_output=True)
        self.assertIn(b"wrote page.html", done.stderr)
        self.page.open(Path(folder.name, "page.html"))

    def tearDown(self):
        self.assertEqual(self.page.problems(), [])

    def assert_in_sight(self, selector, text):
        self.assertIn(text, self.page.texts(selector)[0])
        self.assertTrue(0 < self.page.box(selector)["bottom"] < self.page.evaluate("innerHeight"))

    def view(self):
        return self.page.evaluate("[timeline.view.from, timeline.view.to - timeline.view.from]")

    def choose(self, name, text):
        self.page.evaluate(
            f"""{{ const select = document.querySelector('[name={name}]');
                   select.value = '{text}'; select.dispatchEvent(new Event('change')); }}"""
        )

    def test_it_opens_on_the_verdict_and_the_guilty_line(self):
        self.show('build app "$PROGRAMS/leaks.c"; ctxsan run --trace -o page.html ./app')
        self.assert_in_sight("h1", "1 error")
        self.assert_in_sight(".cause .here", "cuCtxCreate(&context, NULL, 0, 0); /* leak */")

    def test_a_context_whose_end_was_not_seen_may_have_lived_on(self):
        self.show(
            'build app "$PROGRAMS/healthy.c"; ctxsan run sh -c "./app; ./app"; set -- ctxsan-reports/*.jsonl; '
            "sed -i '/\"type\":\"context\"/q' $1 $2; ctxsan report -o page.html"
        )
        self.assertEqual(self.page.evaluate("[live.peak, liveAtMost.peak]"), [1, 2])

    def test_one_click_leads_to_a_jobs_stray_context(self):
        self.show(JOB)
        self.page.click(".item.warning")
        self.assert_in_sight(".cause .lead", "watchdog.py:9")
        self.assertIn("ranks 1-7", self.page.texts("#detail")[0])
        self.assertIn("3.6 GiB", self.page.texts("#gpus tbody tr")[0])

    def test_filters(self):
        self.show(JOB.replace("report", "report --notes"))
        everything = self.page.texts(".item")
        strays = [item for item in everything if "stray-context" in item]
        for name, value, expected in [
            ("severity", "warning", strays),
            ("check", "stray-context", strays),
            ("library", "monitor", strays + [item for item in everything if "monitor kept" in item]),
            ("rank", "rank 0", [item for item in everything if "ranks 0-7" in item]),
        ]:
            with self.subTest(name):
                self.choose(name, value)
                self.assertEqual(self.page.texts(".item"), expected)
                self.assertTrue(0 < len(expected) < len(everything))
                self.page.evaluate(f"document.querySelector('[name={name}]').selectedIndex = 0")

    def test_notes_wait_to_be_asked_for(self):
        self.show(SAMPLE)
        self.assertEqual(self.page.texts(".item.note"), [])
        self.page.click("#notes")
        self.assertIn("primary-leak", self.page.texts(".item.note")[0])

    def test_suspects_are_listed_by_stream_and_none_is_blamed(self):
        self.show(SUSPECTS)
        self.assertEqual(self.page.texts(".stream > h3"), ["2 suspects on stream 0x7700", "1 suspect on stream 0x7800"])
        self.assertEqual(self.page.texts(".suspect .place"), [f"train.py:{line}" for line in (10, 30, 20)])
        self.assertEqual(self.page.texts(".cause"), [])
        self.assertNotIn("train.py", self.page.texts(".item")[0])
        for text in ("CUDA_ERROR_ILLEGAL_ADDRESS", 'during "step 7"', "a remark", "a detail", "20 times", "--faults exact"):
            self.assertIn(text, self.page.texts("#detail")[0])

    def test_the_exact_cause_has_the_kernels_line(self):
        self.show(""". "$ROOT/tests/viewer/core-dump.sh"; dump graph; killed 'trap(1; 2), trap(2; 3)'
                     ctxsan report -o page.html .""")
        self.assert_in_sight(".cause .lead", "train.py:20")
        self.assert_in_sight(".faulted .here", "__trap();")
        self.assertEqual(self.page.texts(".suspect"), [])

    def test_a_run_killed_while_waiting_shows_for_what(self):
        self.show("""ctxsan run --dir logs -o page.html -- python3 "$ROOT/tests/clients/status/job.py" wait >said &
                     waiting() { ctxsan status --format json logs | jq '.. | .duration? > 5e8' | grep true; }
                     await waiting; kill -KILL "$(cut -d' ' -f2 said)"; wait""")
        self.assertRegex(self.page.texts("#waits tbody")[0], r"cuStreamSynchronize.*job.py:.*busy .*job.py:")
        self.assert_in_sight("h1.warning", "0 errors")

    def test_memory_is_plotted_by_library(self):
        self.show(SUSPECTS)
        self.assertEqual(self.page.texts("#memory .key"), ["torch", "cupy"])
        self.assertEqual(self.page.evaluate("byId('memory-place').value"), "GPU 0: peak 4.0 GiB")
        heights = "[...document.querySelectorAll('#memory path[fill]')].map((area) => area.getBBox().height)"
        both, torch = self.page.evaluate(heights)
        self.assertAlmostEqual(torch / both, 1 / 4)
        self.assertEqual(self.page.texts("#memory td")[:5], ["3.0 GiB", "2.0 GiB", "cupy", "plain", "train.py:20  embed"])

    def test_a_finding_is_shown_on_the_timeline(self):
        self.show(SAMPLE)
        pins = self.page.evaluate("timeline.pins().map(p => [lanes[p.index].label, p.number, p.time])")
        self.assertIn(["#2 created, GPU 0", 1, 700e6], pins)
        self.assertIn(["python (4109)", 3, 400e6], pins)
        self.assertIn(["decoder (4113)", 2, 550e6], pins)
        _, whole = self.view()
        self.page.click("#detail button")
        start, length = self.view()
        self.assertTrue(start < 400e6 and 700e6 < start + length and length < whole)

    def test_the_pointer_pans_and_asks(self):
        self.show(SAMPLE)
        self.page.click("#zoom-in")
        self.page.evaluate("byId('lanes').scrollIntoView()")
        box = self.page.box("#canvas")
        x, y = box["x"] + 700, box["y"] + 78
        self.page.mouse("mouseMoved", x, y)
        self.assertIn("retained 2× by engine", self.page.texts("#tooltip")[0])
        before, _ = self.view()
        self.page.mouse("mousePressed", x, y, button="left", buttons=1)
        self.page.mouse("mouseMoved", x - 100, y, button="left", buttons=1)
        self.page.mouse("mouseReleased", x - 100, y, button="left")
        self.assertGreater(self.view()[0], before)

    def test_the_keyboard_alone_is_enough(self):
        self.show(SAMPLE)
        self.tab_to(".item")
        self.page.press("ArrowDown")
        self.assertIn("never destroyed", self.page.texts("#detail h2")[0])
        self.tab_to("#lanes")
        _, whole = self.view()
        self.page.press("+")
        start, length = self.view()
        self.assertAlmostEqual(length, whole / 2)
        self.page.press("ArrowRight")
        self.assertGreater(self.view()[0], start)
        self.page.press("0")
        self.assertAlmostEqual(self.view()[1], whole)

    def tab_to(self, selector):
        for _ in range(20):
            self.page.press("Tab")
            if self.page.evaluate(f"document.activeElement.matches('{selector}')"):
                return
        self.fail(f"Tab does not reach {selector}")

    def test_both_themes_reach_the_canvas(self):
        self.show(SAMPLE)
        corner = """{ const copy = new OffscreenCanvas(2, 2).getContext('2d');
                      copy.drawImage(byId('canvas'), 0, 0);
                      copy.getImageData(1, 1, 1, 1).data[0]; }"""
        self.assertEqual(self.page.evaluate(corner), 255)
        self.page.click("#theme")
        self.assertLess(self.page.evaluate(corner), 64)

    def test_hostile_names_are_only_text(self):
        self.show('"$ROOT/tests/viewer/hostile-log.sh" >a.jsonl; ctxsan report -o page.html .')
        self.assertEqual(self.page.evaluate("document.images.length"), 0)
        (message,) = self.page.texts("#detail h2")
        self.assertIn("</script><img src=x", message)
        self.assertIn(r"\x1b[31m\u009b\u202e\x0aforged\xff\xe9", message)

    def test_nothing_seen_is_not_shown_as_clean(self):
        self.show("ctxsan run -o page.html true")
        self.assert_in_sight("h1.warning", "no process called CUDA")

    def test_work_is_bounded_by_the_window_not_by_the_events(self):
        self.show('python3 "$ROOT/tests/bench/viewer_logs.py" . 140000; ctxsan report -o page.html .')
        events = "lanes.reduce((n, l) => n + (l.thread?.times.length ?? 2 + l.context.steps.length), 0)"
        self.assertGreater(self.page.evaluate(events), 100_000)
        self.assertLess(self.page.evaluate("document.querySelectorAll('*').length"), 3000)
        rectangles = self.page.evaluate(
            """{ let count = 0;
                 byId('lanes').scrollTop = 1e9;
                 byId('canvas').getContext('2d').fillRect = () => count++;
                 timeline.draw();
                 count; }"""
        )
        self.assertTrue(1000 < rectangles < 25_000, rectangles)
