"""The Docker back end."""

import asyncio
import contextlib
import hashlib
import io
import os
import socket
import struct
import tarfile
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException, ImageNotFound, NotFound

from dsheval_sandbox import guardian
from dsheval_sandbox.box import MIB, Box, Mount, SandboxError
from dsheval_sandbox.mounts import host_user
from dsheval_sandbox.process import Process, in_thread, relay_command
from dsheval_sandbox.rootfs import HOSTNAME, LINKS, etc_files
from dsheval_sandbox.sandbox import Sandbox

OWNER = "dsheval.owner"
MACHINE = "dsheval.machine"
_IMAGE = "dsheval-empty"
_API_SECONDS = 60
_FRAME = struct.Struct(">BxxxL")
_STDOUT = 1


class Docker(Sandbox):
    name = "docker"

    def __init__(self) -> None:
        self.address = os.environ.get("DOCKER_HOST") or _default_address()
        if not self.address.startswith(("unix://", "tcp://")) or os.environ.get("DOCKER_TLS_VERIFY"):
            raise SandboxError("Docker must run on this machine to mount its folders. Unset or change DOCKER_HOST.")
        with self.asking("No Docker engine answers"):
            self.api = docker.APIClient(self.address, timeout=_API_SECONDS, max_pool_size=64)
            self.api.trust_env = False
            info = self.api.info()
        if info.get("OSType") != "linux" or not (info.get("MemoryLimit") and info.get("PidsLimit")):
            raise SandboxError(
                "This Docker engine cannot limit a Linux container's memory and processes. "
                "Enable the memory and pids cgroups for it, or use bubblewrap."
            )
        # A rootless engine's root is the ordinary user who runs it, and no other user inside could write their files.
        self.user = (0, 0) if "name=rootless" in (info.get("SecurityOptions") or ()) else host_user()
        self._skeleton = _skeleton(*self.user)
        self._tag = hashlib.sha256(self._skeleton).hexdigest()[:16]
        self._lock = threading.Lock()
        self._swept = False

    def _process(self, mounts: tuple[Mount, ...], box: Box) -> Process:
        return _Container(self, mounts, box)

    @contextlib.contextmanager
    def asking(self, trouble: str) -> Iterator[None]:
        try:
            yield
        except APIError as error:
            raise SandboxError(f"{trouble}: the Docker engine says {error.explanation}") from error
        except (DockerException, OSError) as error:
            raise SandboxError(
                f"{trouble}: nothing usable is at {self.address}. Install and start Docker, "
                "check that this user may use it, or set DOCKER_HOST."
            ) from error

    def create(self, name: str, mounts: tuple[Mount, ...], box: Box) -> None:
        with self._lock:
            if not self._swept:
                self._sweep()
                self._swept = True
        config = _config(f"{_IMAGE}:{self._tag}", self.user, mounts, box)
        try:
            self.api.create_container_from_config(config, name)
        except ImageNotFound:
            with self._lock:
                if not self.api.images(config["Image"], quiet=True):
                    self.api.import_image_from_data(self._skeleton, repository=_IMAGE, tag=self._tag)
            self.api.create_container_from_config(config, name)

    def _sweep(self) -> None:
        """Remove containers whose owner died together with its guardian."""
        for container in self.api.containers(all=True, filters={"label": f"{MACHINE}={_machine()}"}):
            if not guardian.alive(container["Labels"].get(OWNER, "")):
                with contextlib.suppress(APIError):
                    self.api.remove_container(container["Id"], force=True)


def _default_address() -> str:
    """The system's engine, else that of Docker Desktop or a rootless one."""
    places = ("/var/run", Path("~/.docker/run").expanduser(), os.environ.get("XDG_RUNTIME_DIR", "/run"))
    sockets = [f"{place}/docker.sock" for place in places]
    return "unix://" + next((path for path in sockets if os.access(path, os.W_OK)), sockets[0])


def _machine() -> str:
    """Where an owner's process number has its meaning; other users, machines or containers may share the engine."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}:{os.geteuid()}:{namespace.stat().st_ino if namespace.exists() else 0}"


def _skeleton(uid: int, gid: int) -> bytes:
    """The whole image: the links into the mounted root, and /etc."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path in ("etc", "usr", "opt"):
            entry = tarfile.TarInfo(path)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(entry)
        for path, target in LINKS.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
        for path, data in etc_files(uid, gid).items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return archive.getvalue()


def _config(image: str, user: tuple[int, int], mounts: tuple[Mount, ...], box: Box) -> dict[str, Any]:
    limits = box.limits
    binds = [docker.types.Mount(mount.target, str(mount.source), "bind", not mount.writable) for mount in mounts]
    return {
        "Image": image,
        "Cmd": relay_command(box),
        "User": "{}:{}".format(*user),
        "Hostname": HOSTNAME,
        "Labels": {OWNER: guardian.identity(os.getpid()), MACHINE: _machine()},
        **dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"), True),
        "NetworkDisabled": True,
        "HostConfig": {
            "NetworkMode": "none",
            "ReadonlyRootfs": True,
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "UsernsMode": "host",
            "IpcMode": "none",
            "LogConfig": {"Type": "none"},
            "Memory": limits.memory,
            "MemorySwap": limits.memory,
            "PidsLimit": limits.processes,
            "Tmpfs": dict.fromkeys(("/tmp", "/dev/shm"), f"rw,exec,nosuid,nodev,mode=1777,size={limits.tmp}"),
            "Mounts": binds,
        },
    }


class _Container(Process):
    def __init__(self, engine: Docker, mounts: tuple[Mount, ...], box: Box) -> None:
        super().__init__()
        self._engine, self._mounts, self._box = engine, mounts, box
        self._name = f"dsheval-{uuid.uuid4().hex}"
        self._guarded = contextlib.ExitStack()
        self._writer: asyncio.StreamWriter | None = None

    async def start(self) -> asyncio.StreamWriter:
        self._guarded.enter_context(guardian.guarding("container", self._engine.address, self._name))
        self._reader, self._writer = await asyncio.open_connection(sock=await in_thread(self._launch), limit=MIB)
        return self._writer

    async def receive(self) -> bytes:
        with contextlib.suppress(asyncio.IncompleteReadError, OSError):
            while True:
                kind, size = _FRAME.unpack(await self._reader.readexactly(_FRAME.size))
                data = await self._reader.readexactly(size)
                if kind == _STDOUT and data:
                    return data
                self.complaints.add(data)
        return b""

    async def stop(self) -> None:
        with self._guarded:
            try:
                await in_thread(self._remove)
            finally:
                if self._writer:
                    self._writer.transport.abort()

    def _launch(self) -> socket.socket:
        api = self._engine.api
        with self._engine.asking("Cannot start a container"):
            self._engine.create(self._name, self._mounts, self._box)
            attached = api.attach_socket(self._name, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            with contextlib.closing(attached._response):
                api.start(self._name)
                return socket.socket(fileno=os.dup(attached.fileno()))

    def _remove(self) -> None:
        api = self._engine.api
        with self._engine.asking("The Docker engine was lost while a sandbox ran"), contextlib.suppress(NotFound):
            # It refuses to kill a container that has stopped; any other refusal shows in the removal.
            with contextlib.suppress(APIError):
                api.kill(self._name)
            self.out_of_memory = api.inspect_container(self._name)["State"]["OOMKilled"]
            api.remove_container(self._name, force=True)
