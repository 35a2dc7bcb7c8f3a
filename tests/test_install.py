"""The package as users get it: built from a git URL, and installed outside the checkout."""

import shutil
import subprocess
import sys
import zipfile

from support import ROOT
from support.runs import memory_benchmark, verdicts, write


def test_a_wheel_built_from_a_git_url_holds_everything_and_runs_a_shipped_plugin(cli, tmp_path):
    def run(*command, cwd=tmp_path, env=None):
        return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout

    clone, site = tmp_path / "clone", tmp_path / "site"
    names = run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines()
    for name in (name for name in names if (ROOT / name).is_file()):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "copy"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *step, cwd=clone)
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"git+file://{clone}")
    (wheel,) = tmp_path.glob("*.whl")
    places = {
        "engine/": "",
        "sandbox/": "",
        "specs/": "dsheval/shipped/specs/",
        "fixtures/": "dsheval/shipped/fixtures/",
    }
    expected = {
        place + name.removeprefix(top)
        for top, place in places.items()
        for name in names
        if name.startswith(top) and (clone / name).exists()
    }
    assert expected <= set(zipfile.ZipFile(wheel).namelist())

    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, wheel)
    shutil.rmtree(clone)
    env = {"PYTHONPATH": site}
    assert str(site) in run(sys.executable, "-c", "from dsheval.paths import SPECS; print(SPECS)", env=cli.env(env))
    chosen = "kind: Run\nname: r\nbenchmark: days\nplugins: [dsh-mnemon]\ntracks: [guided]"
    spec = write(tmp_path / "spec.yaml", memory_benchmark("restart"), chosen)
    cli("apply", spec, "--sandbox", "bwrap", env=env)
    assert verdicts(cli, spec) == {("C0", "t0"): "fail", ("dsh-mnemon", "t0"): "pass"}
    assert "://" not in (tmp_path / "dsheval.lock").read_text()
