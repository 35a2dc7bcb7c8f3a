import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import docker

from support import need
from support.runs import GO, memory_benchmark, memory_run, model_spec, paid, remembering, until, verdicts, write


@contextmanager
def engine(folder):
    """A Docker engine of the test's own, so that stopping it harms nobody else."""
    address = f"unix://{folder}/socket"
    places = [f"--data-root={folder}/data", f"--exec-root={folder}/run", f"--pidfile={folder}/pid", f"--host={address}"]
    no_network = ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false", "--shutdown-timeout=1"]
    process = subprocess.Popen(["dockerd", *places, *no_network], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        until((folder / "socket").exists)
        yield address
    finally:
        process.terminate()
        process.wait()


def test_an_engine_that_restarts_costs_an_error_that_the_next_apply_mends(cli, model_server, tmp_path):
    need(os.geteuid() == 0 and shutil.which("dockerd"), "root and dockerd")
    server = model_server(lambda conversation: server.closing.wait() and remembering(conversation))
    spec = write(
        tmp_path / "spec.yaml", memory_benchmark("new-session"), model_spec(server.url), memory_run("", paid())
    )
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        with engine(Path(folder)) as address:
            process = cli.start("apply", spec, "--yes", "--sandbox", "docker", env=GO | {"DOCKER_HOST": address})
            until(lambda: server.requests)
        process.communicate()
        assert (process.returncode, verdicts(cli, spec)) == (3, {("C0", "t0"): "error"})
        server.brain = remembering
        with engine(Path(folder)) as address:
            cli("apply", spec, "--yes", env=GO | {"DOCKER_HOST": address})
            assert docker.DockerClient(address).containers.list(all=True) == []
    assert verdicts(cli, spec) == {("C0", "t0"): "fail"}
