"""Puts the jars and the discovery script in the wheel, and has Maven build the jars if need be."""

import shutil
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent.parent
JARS = [ROOT / "bundle/target/lockstep.jar", ROOT / "cuda12/target/lockstep-cuda12.jar"]


def jars_are_current() -> bool:
    if not all(jar.is_file() for jar in JARS):
        return False
    built = min(jar.stat().st_mtime for jar in JARS)
    sources = [ROOT / "pom.xml", *ROOT.glob("*/pom.xml")]
    sources += [*ROOT.glob("*/src/main/**/*.*"), *ROOT.glob("*/src/cuda13/**/*.*")]
    return all(source.stat().st_mtime <= built for source in sources)


def build_jars() -> None:
    maven = shutil.which("mvn")
    if maven is None:
        raise SystemExit("Building Lockstep's jars needs Maven and a JDK 17. Put mvn on the PATH.")
    flags = ["-q", "-B", "-DskipTests", "-Dspotless.check.skip"]
    subprocess.run([maven, *flags, "-pl", "cuda12", "-am", "package"], cwd=ROOT, check=True)


class BuildWithJars(build_py):  # type: ignore[misc]
    def run(self) -> None:
        if not (ROOT / "bundle/pom.xml").is_file():
            raise SystemExit("Lockstep builds only inside its repository. Use pip wheel ./python.")
        if not jars_are_current():
            build_jars()
        super().run()
        source = ROOT / "python/src" if self.editable_mode else Path(self.build_lib)
        files = source / "lockstep/files"
        files.mkdir(exist_ok=True)
        for file in [*JARS, ROOT / "bin/discover-gpus", ROOT / "LICENSE", ROOT / "NOTICE"]:
            shutil.copy(file, files)


setup(cmdclass={"build_py": BuildWithJars})
