"""An interrupted `ewiser annotate` loses nothing."""

import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import time

import pytest
from conftest import TEXTS
from filelock import FileLock

from spacy_ewiser.annotate.annotator import Annotator
from spacy_ewiser.annotate.writers import shards

RECORDS = [json.dumps({"id": n, "text": f"{n} {TEXTS[n % 2]}"}) for n in range(120)]


@pytest.fixture
def command(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(RECORDS))
    return "annotate", tmp_path / "in.jsonl", "--batch-size", 200, "-o"


@pytest.fixture
def interrupted(ewiser, monkeypatch):
    """Run until the fourth batch."""

    def run(*arguments, **options):
        batches, call = iter(range(3)), Annotator.__call__

        def counted(*args):
            if next(batches, None) is None:
                raise OSError("stopped")
            return call(*args)

        with monkeypatch.context() as patch:
            patch.setattr(Annotator, "__call__", counted)
            assert "stopped" in ewiser(*arguments, **options, fails=True)

    return run


def contents(path):
    return [file.read_bytes() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


def in_a_child(job):
    child = multiprocessing.get_context("fork").Process(target=job)
    child.start()
    return child


@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.spacy"])
def test_ten_kills_change_no_byte(ewiser, command, tmp_path, monkeypatch, name):
    monkeypatch.setattr(shards, "SHARD_TOKENS", 300)
    command[1].write_text("\n".join(line if n % 25 else "{" for n, line in enumerate(RECORDS * 3)))
    whole, killed = ((tmp_path / f / name, "--rejects", tmp_path / f / "rejects") for f in "ab")
    ewiser(*command, *whole)
    state, chance = tmp_path / "b" / f".{name}.partial" / "state.json", random.Random(0)
    for _ in range(10):
        before = state.exists() and state.read_bytes()
        child = in_a_child(lambda: ewiser(*command, *killed))
        while child.is_alive() and before == (state.exists() and state.read_bytes()):
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.03))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL and not killed[0].exists()
    ewiser(*command, *killed)
    assert "Resuming" in ewiser.messages and "Set aside 15 of 360" in ewiser.messages
    assert contents(killed[0]) == contents(whole[0]) and contents(killed[2]) == contents(whole[2])
    assert sorted(path.name for path in (tmp_path / "b").iterdir()) == [name, "rejects"]


def test_a_full_disk_spares_the_old_output_and_the_work(ewiser, command, tmp_path):
    out = tmp_path / "out.jsonl"
    ewiser(*command, out)
    wanted = out.read_bytes()
    out.write_text("precious")
    out.chmod(0o600)

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(wanted) // 2,) * 2)
        assert "Make room" in ewiser(*command, out, fails=True)

    child = in_a_child(with_little_room)
    child.join()
    assert child.exitcode == 0 and out.read_text() == "precious"
    ewiser(*command, out)
    assert "Resuming" in ewiser.messages and out.read_bytes() == wanted
    assert out.stat().st_mode & 0o777 == 0o600


def test_nothing_may_change_before_resuming(ewiser, interrupted, command, tiny_model, tmp_path):
    out, other = tmp_path / "out.jsonl", shutil.copytree(tiny_model, tmp_path / "model")
    manifest = json.loads((other / "manifest.json").read_text())
    (other / "manifest.json").write_text(json.dumps(manifest | {"languages": ["en"]}))
    interrupted(*command, out)
    assert "another model" in ewiser(*command, out, "--model", other, fails=True)
    assert "another set of options" in ewiser(*command, out, "--prior", 2, fails=True)
    with FileLock(tmp_path / ".out.jsonl.partial" / "lock"):
        assert "Another run" in ewiser(*command, out, fails=True)
    command[1].write_text("\n".join(RECORDS[:-1]))
    assert "another input" in ewiser(*command, out, fails=True)
    ewiser(*command, out, "--restart")
    assert out.read_text().count("\n") == len(RECORDS) - 1


def test_standard_input_resumes_if_it_starts_the_same(ewiser, interrupted, tmp_path):
    arguments, text = ("annotate", "--batch-size", 50, "--format", "html"), "\n\n".join(TEXTS * 2)
    interrupted(*arguments, "-o", tmp_path / "out", stdin=text)
    assert "another input" in ewiser(*arguments, "-o", tmp_path / "out", stdin=text[1:], fails=True)
    ewiser(*arguments, "-o", tmp_path / "out", stdin=text)
    assert "Resuming" in ewiser.messages
    assert (tmp_path / "out").read_text() == ewiser(*arguments, stdin=text)


def test_after_a_bad_record_the_file_may_be_mended(ewiser, command, tmp_path):
    ewiser(*command, tmp_path / "whole.jsonl")
    command[1].write_text("\n".join([*RECORDS[:50], "{", *RECORDS[51:]]))
    assert "in.jsonl, line 51" in ewiser(*command, tmp_path / "out.jsonl", fails=True)
    command[1].write_text("\n".join(RECORDS))
    ewiser(*command, tmp_path / "out.jsonl")
    assert "Resuming" in ewiser.messages
    assert contents(tmp_path / "out.jsonl") == contents(tmp_path / "whole.jsonl")


def test_the_lock_file_is_closed_before_it_is_removed(ewiser, command, tmp_path, monkeypatch):
    release, still_there = FileLock.release, []

    def checked(lock, *args, **kwargs):
        if lock.is_locked:
            still_there.append(os.path.exists(lock.lock_file))
        release(lock, *args, **kwargs)

    monkeypatch.setattr(FileLock, "release", checked)
    ewiser(*command, tmp_path / "out")
    assert still_there and all(still_there) and len(list(tmp_path.iterdir())) == 2
