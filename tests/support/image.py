"""Carry out docker/Dockerfile without a container engine: each stage is a folder.

A fresh virtual environment stands in for the base image, and absolute paths are moved into the
stage's folder. No variable is inherited but those that lead to a package index.

`python -m tests.support.image FOLDER` builds there, for UNBUBBLE_IMAGE to name, and gives this
checkout the image's kernels, so that the other tests need not compile them.
"""

import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from string import Template

ROOT = Path(__file__).parents[2]
_ABSOLUTE = re.compile(r"(?<![^\s=])/(?=[a-z])")
_NETWORK = re.compile(r"^(PIP|UV)_|CERT|CA_BUNDLE|PROXY", re.IGNORECASE)
_IS_ROOT = os.geteuid() == 0


def instructions():
    text = re.sub(r"(?m)^#.*|\\\n", "", (ROOT / "docker/Dockerfile").read_text("utf-8"))
    return re.findall(r"(?m)^(\w+) (.*)", text)


def build(folder):
    folder.chmod(0o755)
    stages = {}
    for name, rest in instructions():
        if name == "FROM":
            base, *alias = rest.split()
            stage = Stage(folder / (alias[-1] if alias else "image"), base)
            stages[stage.root.name] = stage
        else:
            stage.carry_out(name, rest, stages)
    for earlier in list(stages.values())[:-1]:
        shutil.rmtree(earlier.root)
    (folder / "image.json").write_text(json.dumps(stage.config))


class Stage:
    def __init__(self, root, base):
        self.root = root
        version = re.fullmatch(r"python:([\d.]+)-slim", base)[1]
        local = root / "usr/local"
        subprocess.run([_python(version), "-m", "venv", "--without-pip", local], check=True)
        (root / "tmp").mkdir()
        (root / "tmp").chmod(0o1777)
        self.config = {"ENV": {"PATH": f"{local}/bin:{os.defpath}"}, "WORKDIR": str(root)}

    def inside(self, text):
        return _ABSOLUTE.sub(f"{self.root}/", text)

    def carry_out(self, name, rest, stages):
        env, here = self.config["ENV"], Path(self.config["WORKDIR"])
        match name, rest.split():
            case "WORKDIR", [path]:
                self.config[name] = str(here / self.inside(path))
                Path(self.config[name]).mkdir(parents=True, exist_ok=True)
            case "COPY", [".", target]:
                _copy_context(here / self.inside(target))
            case "COPY", [option, source, target] if option.startswith("--from="):
                self._copy_from(stages[option.removeprefix("--from=")], source, target)
            case "RUN", _:
                self._run(self.inside(rest), here)
            case "ENV", _:
                pairs = (pair.split("=", 1) for pair in shlex.split(self.inside(rest)))
                env |= {key: Template(value).substitute(env) for key, value in pairs}
            case "USER", [ids]:
                self.config[name] = list(map(int, ids.split(":")))
            case "ENTRYPOINT" | "CMD" | "HEALTHCHECK", _:
                self.config[name] = json.loads(rest[rest.index("[") :])
            case _:
                raise NotImplementedError(f"{name} {rest}")

    def _run(self, command, here):
        if "pip " in command:
            python = self.root / "usr/local/bin/python"
            pip = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", python, "pip"]
            subprocess.run(pip, check=True)
        network = {key: value for key, value in os.environ.items() if _NETWORK.search(key)}
        env = network | {"HOME": str(self.root / "root")} | self.config["ENV"]
        subprocess.run(["sh", "-c", command], cwd=here, env=env, umask=0o022, check=True)

    def _copy_from(self, other, source, target):
        target = Path(self.inside(target))
        # No stage is used again, so moving does. In an image, both stages have the same paths.
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(other.inside(source)).rename(target)
        old, new = bytes(other.root), bytes(self.root)
        for file in target.glob("bin/*"):
            if file.is_symlink():
                link = bytes(file.readlink()).replace(old, new)
                file.unlink()
                file.symlink_to(os.fsdecode(link))
            elif file.is_file() and (text := file.read_bytes()).startswith(b"#!"):
                file.write_bytes(text.replace(old, new))


class Image:
    """What `build` left in a folder, with nothing in it writable but /tmp."""

    def __init__(self, folder):
        self.root = folder / "image"
        self.config = json.loads((folder / "image.json").read_text())
        self.home = Path(self.config["ENV"]["HOME"])
        subprocess.run(["chmod", "-R", "a-w", self.root], check=True)
        (self.root / "tmp").chmod(0o1777)

    def start(self, command, env):
        """Run as the image's user. Without root, stay the owner, who may not write either."""
        user, group = self.config["USER"]
        return subprocess.Popen(
            command,
            cwd=self.config["WORKDIR"],
            env=self.config["ENV"] | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **({"user": user, "group": group, "extra_groups": []} if _IS_ROOT else {}),
        )


def _python(version):
    """Find an interpreter that the image's user may run: the base image's version, or this one."""
    found = [shutil.which(f"python{version}", path=path) for path in (None, os.defpath)]
    for path in (Path(name).resolve() for name in [*found, sys.executable] if name):
        if not _IS_ROOT or all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents):
            return path
    raise RuntimeError("No Python here can be run by another user. Install the system's python3.")


def _copy_context(target):
    """Copy what .dockerignore lets through. It leaves out everything, and then names exceptions."""
    first, *rules = re.findall(r"(?m)^[^#\n].*", (ROOT / ".dockerignore").read_text("utf-8"))
    assert first == "*"
    ignore = shutil.ignore_patterns(*(x.removeprefix("**/") for x in rules if x[0] != "!"))
    for name in (rule[1:] for rule in rules if rule[0] == "!"):
        (target / name).parent.mkdir(exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, target / name, ignore=ignore)
        else:
            shutil.copy(ROOT / name, target / name)


def _share_kernels(folder):
    (packages,) = folder.glob("image/opt/*/lib/*/site-packages")
    for file in packages.glob("unbubble/**/*.nb[ic]"):
        copy = ROOT / file.relative_to(packages)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, copy)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
    _share_kernels(Path(sys.argv[1]))
