"""Fetch a Neo4j release from Maven Central into the user's cache. Its jars are never shipped."""

import hashlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from filelock import FileLock
from jgo.maven import Artifact, MavenContext, PythonResolver
from platformdirs import user_cache_path
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from unbubble.errors import UnbubbleError
from unbubble.runtime.progress import step, track

DOWNLOADS_AT_ONCE = 8


def neo4j_jars(version: str, cache: Path | None = None, repository: str | None = None) -> Path:
    """Return the folder that holds a release's jars. It appears whole or not at all."""
    if not re.fullmatch(r"\d+\.\d+\.\d+", version):
        raise UnbubbleError(f"{version!r} is not a Neo4j version. Give one like 5.26.30.")
    cache = cache or user_cache_path("unbubble")
    folder = cache / f"neo4j-{version}"
    if folder.is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with step(f"Downloading Neo4j {version}, once"), FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                with TemporaryDirectory(dir=cache) as scratch:
                    _download(version, Path(scratch), repository).rename(folder)
    except OSError as error:
        raise UnbubbleError(
            f"Cannot store Neo4j in {cache}: {error.strerror}. Make room or allow writing there."
        ) from None
    return folder


def _download(version: str, scratch: Path, repository: str | None) -> Path:
    maven = MavenContext(
        _Resolver(),
        repo_cache=scratch,
        local_repos=[],
        remote_repos={"central": repository} if repository else None,
    )
    roots, others = maven.resolver.resolve([maven.create_dependency(f"org.neo4j:neo4j:{version}")])
    needed = roots + [other for other in others if other.scope in ("compile", "runtime")]
    artifacts = [dependency.artifact for dependency in needed]
    folder = scratch / "lib"
    folder.mkdir()
    with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
        jars = track(pool.map(Artifact.resolve, artifacts), len(artifacts))
        for artifact, jar in zip(artifacts, jars, strict=True):
            jar.rename(folder / f"{artifact.groupId}.{jar.name}")
    return folder


class _Resolver(PythonResolver):
    """jgo's resolver, with connections kept open and with failures that stop the download.

    jgo itself passes over a POM that it could not fetch, which leaves jars out without a word.
    """

    _thread = threading.local()

    def download(self, artifact: Artifact) -> Path:
        (repository,) = artifact.context.remote_repos.values()
        url = f"{repository}/{Path(artifact.component.path_prefix).as_posix()}/{artifact.filename}"
        try:
            content = self._get(url)
            checksum = self._get(f"{url}.sha1") if artifact.packaging == "jar" else None
        except requests.RequestException as error:
            cause = "no answer" if error.response is None else f"HTTP {error.response.status_code}"
            raise UnbubbleError(
                f"Could not download {url}: {cause}. Check the Neo4j version, the network and any "
                "HTTPS_PROXY, then try again."
            ) from None
        if checksum and hashlib.sha1(content).hexdigest().encode() not in checksum.lower():
            raise UnbubbleError(f"{url} arrived damaged: its checksum is wrong. Try again.")
        path = artifact.cached_path
        assert path is not None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    @retry(
        retry=retry_if_exception_type(requests.RequestException),
        stop=stop_after_attempt(3),
        wait=wait_fixed(0.5),
        reraise=True,
    )
    def _get(self, url: str) -> bytes:
        if not hasattr(self._thread, "session"):
            self._thread.session = requests.Session()
        response = self._thread.session.get(url, timeout=30)
        response.raise_for_status()
        return response.content
