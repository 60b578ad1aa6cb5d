"""Bytes on a pipe or a socket: their length in eight bytes, and then themselves."""

from typing import IO, Any

Message = dict[str, Any]
Reply = tuple[Message, list[bytes]]


def write_frame(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8, "little"))
    stream.write(data)


def read_frame(stream: IO[bytes]) -> bytes:
    start = stream.read(8)
    length = int.from_bytes(start, "little")
    data = stream.read(length)
    if len(start) < 8 or len(data) < length:
        raise EOFError
    return data
