"""`ctxsan status` on live processes, and what their status files add to a report."""

import json
import os
import random
import re
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

from support import BUILD, CTXSAN, HERE, Case, line_of

JOB = HERE / "status/job.py"
MIB = 1 << 20
# From lib/common/status_file.h.
VERSION_AT, USED_AT, BOOT_ID_AT, FIRST_BLOCK_AT, BLOCK_THREAD = 8, 12, 48, 360, 5


def blocks(data):
    offset, (used,) = FIRST_BLOCK_AT, struct.unpack_from("I", data, USED_AT)
    while offset < used:
        kind, size = struct.unpack_from("II", data, offset)
        yield kind, offset, size
        offset += size


class StatusCase(Case):
    def start(self, *steps, rank=None, preload="", launcher=False, **variables):
        """Returns the job once it is ready; `job_pid` is its own, under a launcher too."""
        command = [sys.executable, JOB, *steps]
        variables = {"CTXSAN_RUN": "job", **variables}
        if launcher:
            command = [CTXSAN, "run", "--dir", self.logs, "--", *command]
        else:
            variables["CTXSAN_DIR"] = str(self.logs)
            variables["LD_PRELOAD"] = f"{BUILD}/lib/libctxsan.so {preload}"
        if rank is not None:
            variables.update(RANK=str(rank), LOCAL_RANK="0")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        job = subprocess.Popen(
            command, env={**self.environment, **variables}, text=True, start_new_session=True, **pipes
        )
        self.addCleanup(self.end, job)
        job.said = []
        while not (line := job.stdout.readline()).startswith("ready"):
            self.assertTrue(line, line or job.stderr.read())
            job.said.append(line.strip())
        job.job_pid = int(line.split()[1])
        return job

    def end(self, job):
        if job.poll() is None:
            os.killpg(job.pid, signal.SIGKILL)
        with job:
            pass

    def library(self, macro, name="libsurroundings.so"):
        self.require("cc")
        source = HERE / "status/surroundings.c"
        self.execute("cc", "-shared", "-fPIC", f"-D{macro}", "-o", name, source)
        return self.folder / name

    def text(self, *words, status=0, **variables):
        return self.execute(CTXSAN, "status", *(words or [self.logs]), status=status, **variables)

    def look(self, **variables):
        return json.loads(self.text("--format=json", self.logs, **variables))

    def until(self, condition):
        """The first status that meets the condition."""
        for _ in range(600):
            if condition(status := self.look()):
                return status
            time.sleep(0.05)
        self.fail(self.text())

    def until_waiting(self, count=1):
        def waits(status):
            threads = [t for p in status["processes"] for t in p["published"]["threads"]]
            return sum(bool(t["wait"]) and t["wait"]["duration"] >= 1e8 for t in threads) == count

        return self.until(waits)

    def status_file(self):
        (path,) = self.logs.glob("*.status")
        return path

    def patch(self, offset, data):
        with self.status_file().open("r+b") as file:
            file.seek(offset)
            file.write(data)

    def sole_wait(self, process):
        (wait,) = [t["wait"] for t in process["published"]["threads"] if t["wait"]]
        return wait

    def assert_at(self, thing, marker):
        self.assertEqual((Path(thing["site"]["file"]), thing["site"]["line"]), (JOB, line_of(JOB, marker)))

    def assert_waits_for_busy(self, process):
        wait = self.sole_wait(process)
        self.assertEqual(wait["call"], "cuStreamSynchronize")
        self.assert_at(wait, "wait")
        self.assertEqual([launch["kernel"] for launch in wait["launches"]], ["busy"])
        self.assert_at(wait["launches"][0], "launch")


class StatusOfMemory(StatusCase):
    def test_by_line_now_and_at_the_peak(self):
        self.start("hold", "idle")
        (process,) = self.look()["processes"]
        (gpu,) = process["memory"]
        self.assertEqual((gpu["device"], gpu["bytes"], gpu["peak"]), (0, 400 * MIB, 1200 * MIB))
        wanted = [("weights", 300, 300, 1), ("cache", 100, 0, 5), ("scratch", 0, 900, 0)]
        self.assertEqual(len(gpu["holders"]), len(wanted))
        for holder, (marker, now, at_peak, count) in zip(gpu["holders"], wanted):
            self.assert_at(holder, marker)
            self.assertEqual((holder["bytes"], holder["at_peak"]), (now * MIB, at_peak * MIB))
            self.assertEqual(holder["count"], count)
        self.assertEqual([context["bytes"] for context in process["contexts"]], [400 * MIB])
        self.assertIn("400 MiB allocated now, 1.2 GiB at the peak", self.text())

    def test_a_repeated_pool_allocation(self):
        self.start("pooled", "idle")
        spare, held = self.look()["processes"][0]["memory"][0]["holders"]
        self.assertEqual((spare["kind"], spare["bytes"]), ("pool spare", 24 * MIB))
        self.assertEqual((held["kind"], held["bytes"], held["count"]), ("pool", 8 * MIB, 1))
        self.assert_at(held, "pooled")

    def test_nvml_gives_the_real_total_or_the_reason(self):
        job = self.start("hold", "idle")
        nvml = {"LD_LIBRARY_PATH": str(self.library("NVML", "libnvidia-ml.so.1").parent)}
        seen = self.text(**nvml, NVML_PID=str(job.pid))
        self.assertIn("NVML counts 1.0 GiB for the process, so 624 MiB is unaccounted for", seen)
        self.assertIn("3.0 GiB of the GPU's 8.0 GiB", seen)
        unseen = self.text(**nvml)
        self.assertIn("NVML cannot see this process", unseen)
        self.assertNotIn("unaccounted", unseen)

    def test_out_of_memory_names_a_rank_on_the_same_gpu(self):
        self.start("hog", "idle", rank=0)
        self.start("hog", "hog", "idle", rank=1, CUDA_VISIBLE_DEVICES="1", SIM_CUDA_DEVICES="2")
        self.end(self.start("hog", "hog", "idle", rank=2))
        job = self.start("hold", "pause", "starve", rank=3, SIM_CUDA_MEMORY_MIB="2048")
        job.communicate("\n")
        (note,) = [f for f in self.report(0)["findings"] if f["check"] == "out-of-memory"]
        self.assert_at(note["events"][0], "starve")
        self.assert_at(note["events"][1], "weights")
        self.assertEqual(note["memory"]["asked"], 100_000 * MIB)
        others = [(p["rank"], p["bytes"]) for p in note["memory"]["other_processes"]]
        self.assertEqual(others, [(0, 3000 * MIB)])
        self.assertRegex(self.execute(CTXSAN, "report", self.logs), r"rank 0 \(pid \d+\) holds 2.9 GiB")

    def test_out_of_memory_tells_another_runs_rank_apart(self):
        self.start("hog", "idle", rank=1, CTXSAN_RUN="job2")
        self.start("hold", "idle", rank=1)
        self.start("pause", "starve_default_pool", rank=0).communicate("\n")
        report = json.loads(self.execute(CTXSAN, "report", "--format=json", self.logs))
        (note,) = [f for f in report["findings"] if f["check"] == "out-of-memory"]
        self.assertEqual([p["other_run"] for p in note["memory"]["other_processes"]], [True, False])
        text = self.execute(CTXSAN, "report", "--notes", self.logs)
        self.assertRegex(text, r"rank 1 \(pid \d+\) of another run holds 2.9 GiB")
        self.assertRegex(text, r"rank 1 \(pid \d+\) holds 400 MiB")

    def test_a_killed_process_leaves_its_memory(self):
        self.end(self.start("hold", "idle"))
        (gpu,) = self.report(0)["processes"][0]["memory"]
        self.assertEqual((gpu["bytes"], gpu["peak"]), (400 * MIB, 1200 * MIB))
        self.assertEqual(max(point[1] for point in gpu["plot"]["points"]), 1200 * MIB)


class StatusOfWaits(StatusCase):
    def test_the_kernel_and_both_lines(self):
        self.start("wait")
        self.assert_waits_for_busy(self.until_waiting()["processes"][0])
        text = self.text()
        self.assertRegex(text, r"is in cuStreamSynchronize for \d")
        self.assertRegex(text, rf"busy, from \S*job.py:{line_of(JOB, 'launch')} \(wait\)")

    def test_an_event_stands_for_what_came_before_its_record(self):
        self.start("wait_for_event")
        (launch,) = self.sole_wait(self.until_waiting()["processes"][0])["launches"]
        self.assert_at(launch, "recorded")
        self.assertIsNone(launch["count"])

    def test_a_stream_that_waits_for_other_streams(self):
        self.start("wait_through_streams")
        own, other = self.sole_wait(self.until_waiting()["processes"][0])["launches"]
        self.assert_at(own, "behind")
        self.assert_at(other, "recorded")

    def test_a_kill_that_nobody_saw_is_in_the_closing_line(self):
        job = self.start("wait")
        self.until_waiting()
        self.end(job)
        closing = self.execute(CTXSAN, "report", self.logs).splitlines()[-1]
        self.assertRegex(closing, r"^ctxsan: how the program ended is not known; it was waiting in cuStreamSync")

    def test_each_threads_context(self):
        job = self.start("threads", "idle")
        # A joined thread of Python's may still be on its way out.
        status = self.until(lambda s: len(s["processes"][0]["published"]["threads"]) == 3)
        threads = status["processes"][0]["published"]["threads"]
        contexts = {"main" if t["tid"] == job.pid else t["name"][:3]: t["context"] for t in threads}
        self.assertEqual(contexts, {"main": 1, "pop": None, "own": 2})
        self.assertNotIn("\x1b", self.text())

    def test_a_launch_that_does_not_return(self):
        self.start("launch_only", preload=self.library("FULL_LAUNCH_QUEUE"))
        self.assert_at(self.sole_wait(self.until_waiting()["processes"][0]), "queue")
        self.assertIn("is in a launch or an asynchronous copy for at least", self.text())

    def test_a_stopped_process(self):
        job = self.start("wait")
        self.until_waiting()
        job.send_signal(signal.SIGSTOP)
        status = self.until(lambda status: status["processes"][0]["published"]["stopped"])
        self.assert_waits_for_busy(status["processes"][0])
        self.assertIn("stopped, by a signal or a debugger", self.text())

    def test_the_odd_rank_comes_first(self):
        steps = ["wait", "wait", "wait_elsewhere", "wait", "idle", "wait", "wait"]
        jobs = [self.start(step, rank=rank) for rank, step in enumerate(steps)]
        self.assertEqual(self.until_waiting(6)["groups"], [[4], [2], [0, 1, 3, 5, 6]])
        self.assertRegex(self.text(), r"(?s)rank 4 [^\n]*unlike the rest.*rank 2 .*ranks 0-1, 3, 5-6;")
        self.end(jobs[4])
        self.assertRegex(self.text(), r"Waiting\n  rank 4 [^\n]*: ended without")

    def test_a_run_killed_while_waiting(self):
        job = self.start("wait", launcher=True)
        self.until_waiting()
        os.kill(job.job_pid, signal.SIGKILL)
        said = job.communicate()[1]
        closing = rf"was waiting in cuStreamSynchronize at \S*job.py:{line_of(JOB, 'wait')} for "
        self.assertRegex(said, closing)
        self.assertIn("busy, from", said)
        self.assert_waits_for_busy(self.report(0)["processes"][0])
        self.text(status=3)
        self.assertIn("has ended", self.stderr)

    def test_a_watchdog_that_exits(self):
        job = self.start("watchdog")
        self.until_waiting()
        job.communicate("\n")
        self.assertEqual(job.returncode, 7)
        self.assert_waits_for_busy(self.report(0)["processes"][0])

    def test_a_busy_thread_never_mixes_two_waits(self):
        self.start("alternate")
        seen = 0
        for _ in range(1000):
            (thread,) = self.look()["processes"][0]["published"]["threads"]
            if thread["wait"] and thread["wait"]["call"]:
                (launch,) = thread["wait"]["launches"]
                self.assert_at(thread["wait"], f"after-{launch['kernel']}")
                seen += 1
            if seen == 10:
                return
        self.fail(f"only {seen} waits were seen")

    def test_a_half_written_wait_is_not_shown(self):
        self.start("wait")
        self.until_waiting()
        (offset,) = [at for kind, at, _ in blocks(self.status_file().read_bytes()) if kind == BLOCK_THREAD]
        self.patch(offset + 8, struct.pack("Q", 7))
        (thread,) = self.look()["processes"][0]["published"]["threads"]
        self.assertEqual((thread["torn"], thread["wait"]), (True, None))
        self.assertIn("cannot be told", self.text())


class StatusCommand(StatusCase):
    def test_by_process_id(self):
        job = self.start("hold", "idle", launcher=True)
        self.assertIn("400 MiB", self.text(job.job_pid))
        self.start("hog", "idle", CTXSAN_RUN="later")
        self.assertEqual(json.loads(self.text("--format=json", job.pid))["run"], "job")
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=self.environment) as stranger:
            self.text(stranger.pid, status=2)
        self.assertIn("has no log", self.stderr)
        self.text(2**22 + 1, status=2)
        self.assertIn("no such process or folder", self.stderr)

    def test_a_launcher_whose_program_has_not_called_cuda(self):
        self.start("hold", "idle")
        command = [CTXSAN, "run", "--dir", self.logs, "--", "sh", "-c", "echo; read line"]
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with subprocess.Popen(command, env=self.environment, **pipes) as launcher:
            launcher.stdout.readline()
            self.text(launcher.pid, status=2)
            self.assertIn("no log is of the run", self.stderr)

    def test_an_empty_folder(self):
        self.text(self.folder, status=3)
        self.assertIn("found no log", self.stderr)

    def test_a_later_run_does_not_hide_one_that_goes_on(self):
        self.start("hold", "idle")
        self.check(sys.executable, JOB, "hog", status=0)
        self.assertEqual(self.look()["run"], "job")

    def test_watching_ends_with_the_run(self):
        job = self.start("hold", "pause")
        command = [CTXSAN, "status", "--watch", "--format=json", self.logs]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
            self.assertEqual(json.loads(watch.stdout.readline())["processes"][0]["pid"], job.pid)
            job.communicate("\n")
            self.assertEqual(watch.wait(60), 0)


class StatusFile(StatusCase):
    def test_private_and_gone_after_a_clean_exit(self):
        job = self.start("hold", "pause")
        self.assertEqual(self.status_file().stat().st_mode & 0o777, 0o600)
        job.communicate("\n")
        self.assertEqual([path.suffix for path in self.logs.iterdir()], [".jsonl"])

    def test_a_forked_child_lets_go_of_it(self):
        job = self.start("hold", "fork", "wait")
        self.assertEqual(job.said, ["child maps it: False"])
        (parent,) = [p for p in self.until(lambda s: s["groups"])["processes"] if p["pid"] == job.pid]
        self.assertEqual(parent["memory"][0]["bytes"], 400 * MIB)

    def test_a_full_disk_costs_only_the_status(self):
        for room, message in [(0, "has no status file"), (48 * 1024, "missing below")]:
            disk = self.library(f"DISK_WITH_ROOM_FOR={room}")
            self.logs = self.folder / f"logs-{room}"
            job = self.start("many_lines", "pause", preload=disk)
            self.assertIn(message, self.text())
            self.assertEqual((job.communicate("\n")[1], job.returncode), ("", 0))
            self.assertEqual(self.report(0)["processes"][0]["memory"][0]["bytes"], 400 * MIB)

    def test_removing_the_folder_does_no_harm(self):
        job = self.start("pause", "many_lines")
        self.status_file().unlink()
        self.assertIn("has no status file", self.text())
        self.assertEqual((job.communicate("\n")[1], job.returncode), ("", 0))

    def move_to_another_host(self):
        (log,) = self.logs.glob("*.jsonl")
        first, rest = log.read_text().split("\n", 1)
        header = {**json.loads(first), "host": "far-away", "boot": "another"}
        log.write_text(json.dumps(header) + "\n" + rest)

    def test_a_network_file_system_is_never_mapped(self):
        job = self.start("wait", preload=self.library("NETWORK_FILE_SYSTEM"))
        shared = self.status_file().resolve()
        self.addCleanup(shared.unlink, missing_ok=True)
        self.assertEqual((shared.parent, shared.stat().st_mode & 0o777), (Path("/dev/shm").resolve(), 0o600))
        self.assert_waits_for_busy(self.until_waiting()["processes"][0])
        self.end(job)
        self.assert_waits_for_busy(self.report(0)["processes"][0])
        self.assertFalse(shared.exists() or self.status_file().is_symlink())
        self.assert_waits_for_busy(self.report(0)["processes"][0])

    def test_another_host_sees_a_dated_copy(self):
        self.start("wait", preload=self.library("NETWORK_FILE_SYSTEM"))
        self.until_waiting()
        self.status_file().resolve().unlink()
        self.move_to_another_host()
        (process,) = self.look()["processes"]
        self.assertEqual(process["published"]["sight"], "copy")
        self.assert_waits_for_busy(process)
        self.assertIn("perhaps changed since", self.text())
        next(self.logs.glob("*.status-copy")).unlink()
        self.assertIn("only far-away can see it", self.text())

    def test_another_hosts_file_is_not_shown_as_fact(self):
        job = self.start("wait")
        self.until_waiting()
        self.end(job)
        self.move_to_another_host()
        self.patch(BOOT_ID_AT, b"another")
        self.assertIsNone(self.sole_wait(self.look()["processes"][0])["duration"])
        self.assertIn("may be out of date", self.text())

    def test_damage_gets_a_message(self):
        self.end(self.start("hold", "idle"))
        path = self.status_file()
        whole = path.read_bytes()
        newer = whole[:VERSION_AT] + b"\2" + whole[VERSION_AT + 1 :]
        for data, message in [(b"", "not a status file"), (whole[:1000], "cut short"), (newer, "version 2")]:
            path.write_bytes(data)
            self.assertIn(message, self.execute(CTXSAN, "report", "--notes", self.logs))
        path.unlink()
        os.mkfifo(path)
        self.assertIn(".status cannot be read", self.execute(CTXSAN, "report", "--notes", self.logs))

    def test_hostile_contents(self):
        job = self.start("hold", "pooled", "threads", "wait")
        self.until_waiting()
        self.end(job)
        path = self.status_file()
        # With the true build IDs, reading debug info would take most of each round.
        for file in self.logs.iterdir():
            file.write_bytes(re.sub(rb"[0-9a-f]{40}", b"0" * 40, file.read_bytes()))
        whole = path.read_bytes()
        found = list(blocks(whole))
        chance = random.Random(1)
        for _ in range(100):
            data = bytearray(whole)
            for kind in range(1, 10):
                for _, offset, size in chance.choices([b for b in found if b[0] == kind], k=3):
                    value = chance.choice([0, 1, 2**31 - 1, 2**31, 2**32 - 1, chance.choice(found)[1]])
                    struct.pack_into("I", data, offset + chance.randrange(16, min(size, 200), 4), value)
            path.write_bytes(data)
            self.assertEqual(len(self.report(0)["processes"]), 1)
            self.assertNotIn("\x1b", self.execute(CTXSAN, "report", "--notes", self.logs))
