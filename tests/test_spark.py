"""On a standalone master with two workers, all on loopback."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import TEXTS

from spacy_ewiser.annotate.writers.plain import token_fields
from spacy_ewiser.util.errors import SettingError

pyspark = pytest.importorskip("pyspark", reason="needs the spark extra")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
LOOPBACK = "127.0.0.1"
ROWS = list(enumerate([f"{n} 😀 {TEXTS[n % 3]}" for n in range(30)] + [None, ""]))


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


def wait_for(port, master):
    while master.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection((LOOPBACK, port)):
            return
        time.sleep(0.2)
    pytest.fail("Spark's master did not start")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, make_nlp):
    """The session and the workers' processes. The executors may not use the hub."""
    folder, port, home = (
        tmp_path_factory.mktemp("spark"),
        free_port(),
        Path(pyspark.__file__).parent,
    )
    variables = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_HOSTNAME": LOOPBACK,
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
        "PYSPARK_PYTHON": sys.executable,
        "EWISER_CACHE": str(make_nlp.cache),
        "HF_HUB_OFFLINE": "1",
    }
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        for name, value in variables.items():
            patch.setenv(name, value)
        log = stack.enter_context((folder / "log").open("w"))

        def start(role, *arguments):
            command = [home / "bin/spark-class", f"org.apache.spark.deploy.{role}", "-h", LOOPBACK]
            command += ["--webui-port", free_port(), *arguments]
            process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, start_new_session=True
            )
            stack.callback(stop, process)
            return process

        wait_for(port, start("master.Master", "-p", port))
        url = f"spark://{LOOPBACK}:{port}"
        workers = [start("worker.Worker", "-c", 1, "-m", "1g", "-d", folder / n, url) for n in "ab"]
        settings = {
            "spark.driver.host": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "3",
        }
        session = pyspark.sql.SparkSession.builder.master(url).config(map=settings).getOrCreate()
        stack.callback(session.stop)
        yield session, workers


def stop(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def plain(tokens):
    return json.loads(json.dumps(tokens))  # a Row is a tuple


def local(nlp):
    docs = {n: text if text is None else nlp(text) for n, text in ROWS}
    return {
        n: doc if doc is None else plain([list(token_fields(t).values()) for t in doc])
        for n, doc in docs.items()
    }


def test_a_wrong_call_is_refused_on_the_driver(cluster):
    from spacy_ewiser.spark import with_senses

    frame = cluster[0].createDataFrame(ROWS, "id int, text string")
    for arguments in ({"column": "id"}, {"output": "ID"}, {"threshold": 2}):
        with pytest.raises(SettingError):
            with_senses(frame, **arguments)


def test_the_output_is_the_local_one_also_if_a_worker_is_killed(cluster, nlp, tiny_model, tmp_path):
    from spacy_ewiser.spark import with_senses

    session, workers = cluster
    frame = session.createDataFrame(
        session.sparkContext.parallelize(ROWS, 6), "id int, text string"
    )
    annotated = with_senses(frame, source=str(tiny_model))
    assert annotated.schema["senses"].dataType.elementType.names == list(token_fields(nlp("a")[0]))
    assert {row.id: plain(row.senses) for row in annotated.collect()} == local(nlp)

    killed, pids = tmp_path / "killed", [worker.pid for worker in workers]

    def killing_its_worker(rows):
        for row in rows:
            yield row
            if row.id == 13 and not killed.exists():
                killed.touch()
                ancestor = os.getpid()
                while ancestor not in pids:
                    ancestor = int(
                        Path(f"/proc/{ancestor}/stat").read_text().rsplit(")")[-1].split()[1]
                    )
                os.killpg(ancestor, signal.SIGKILL)
                os._exit(1)

    rows = annotated.rdd.mapPartitions(killing_its_worker).collect()
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert len(rows) == len(ROWS) and {row.id: plain(row.senses) for row in rows} == local(nlp)
