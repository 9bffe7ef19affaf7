"""Packing nerlib for a cluster's workers.

Beam's --setup_file needs a source tree, which a pip install lacks. So the wheel is made from the packages that are
running, and workers get exactly the submitter's code, default model and library versions.
"""

import base64
import hashlib
import zipfile
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from packaging.requirements import Requirement

from nerlib.compiled.cache import cache_folder
from pipeline.files import write_atomically

_PACKAGES = ("nerlib", "pipeline")
_WHEEL = "Wheel-Version: 1.0\nGenerator: nerlib\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel() -> Path:
    """The wheel, in a folder of the user's cache that is named after its contents."""
    version = metadata.version("nerlib")
    about = f"nerlib-{version}.dist-info"
    contents = _package_files()
    contents[f"{about}/METADATA"] = _metadata(version).encode()
    contents[f"{about}/WHEEL"] = _WHEEL.encode()
    record = "".join(f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in contents.items())
    contents[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()

    wheel = cache_folder() / "wheels" / _digest(record.encode())[:16] / f"nerlib-{version}-py3-none-any.whl"
    if not wheel.exists():
        with write_atomically(str(wheel)) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in contents.items():
                archive.writestr(name, data)
    return wheel


def _package_files() -> dict[str, bytes]:
    contents = {}
    for package in _PACKAGES:
        folder = Path(str(files(package)))
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder.parent)
            if path.is_file() and not any(part == "__pycache__" or part.startswith(".") for part in name.parts):
                contents[name.as_posix()] = path.read_bytes()
    return contents


def _metadata(version: str) -> str:
    requirements = [Requirement(text) for text in metadata.requires("nerlib") or []]
    names = [each.name for each in requirements if not each.marker or each.marker.evaluate({"extra": ""})]
    # Beam's container has Google's client libraries, but not Amazon's.
    names += [found.name for found in metadata.distributions(name="boto3")][:1]
    pins = "".join(f"Requires-Dist: {name}=={metadata.version(name)}\n" for name in names)
    return f"Metadata-Version: 2.1\nName: nerlib\nVersion: {version}\n{pins}"


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
