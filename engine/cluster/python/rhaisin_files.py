"""The requests that go to Hadoop's file systems."""

import contextlib
import uuid
from collections.abc import Sequence
from typing import Any

from rhaisin_frames import Message, Reply

PUBLISHED = "manifest"


class Files:
    def __init__(self, spark: Any) -> None:
        self.java = spark._jvm.org.apache
        self.settings = spark._jsc.hadoopConfiguration()

    def at(self, location: str) -> tuple[Any, Any]:
        path = self.java.hadoop.fs.Path(location)
        return path.getFileSystem(self.settings), path

    def list(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(request["folder"])
        entries = [
            {"name": entry.getPath().getName(), "changed": self.changed(system, entry)}
            for entry in self.entries(system, path)
        ]
        return {"result": entries}, []

    def entries(self, system: Any, path: Any) -> Any:
        """Another job may remove the folder at any moment."""
        try:
            return system.listStatus(path)
        except Exception:
            if system.exists(path):
                raise
            return []

    def changed(self, system: Any, entry: Any) -> int | None:
        """An object store gives its folders the time 0, so their files must tell."""
        time: int = entry.getModificationTime()
        if time <= 0 and entry.isDirectory():
            times = [self.changed(system, own) for own in self.entries(system, entry.getPath())]
            return max(filter(None, times), default=None)
        return time if time > 0 else None

    def touch(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(request["folder"])
        system.create(path).close()
        return {}, []

    def read(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(f"{request['folder']}/{PUBLISHED}")
        if not system.exists(path):
            return {}, []
        with contextlib.closing(system.open(path)) as stream:
            return {}, [bytes(self.java.commons.io.IOUtils.toByteArray(stream))]

    def publish(self, request: Message, blobs: Sequence[bytes]) -> Reply:
        """A folder that is renamed to one that exists goes inside it, and replaces nothing."""
        draft = self.beside(request["folder"])
        system, path = self.at(f"{draft}/{PUBLISHED}")
        with contextlib.closing(system.create(path)) as stream:
            stream.write(blobs[0])
            stream.hsync()
        system.rename(path.getParent(), self.at(request["folder"])[1])
        system.delete(path.getParent(), True)
        return {"result": self.read(request, [])[1] == [blobs[0]]}, []

    def remove(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(request["folder"])
        aside = self.at(self.beside(request["folder"]))[1]
        if system.exists(path):
            system.delete(aside if system.rename(path, aside) else path, True)
        return {}, []

    def beside(self, location: str) -> str:
        return f"{location.rpartition('/')[0]}/.{uuid.uuid4().hex}"
