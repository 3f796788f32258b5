"""What is remembered about a transcript between reads: that it is UTF-8, and checksums along it.

The checksums give the sum of any prefix after one short read, which is how a cursor notices an edit.
"""

import codecs
import os
import time
import zlib
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from ...errors import ChannelUnavailable, FormatError

BLOCK = 16 * 1024

_ALWAYS_READ_WHOLE = 256 * 1024
_RECHECKED_PER_SECOND = 20_000_000
_CLOCK_TICK_NS = 20_000_000


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int

    @staticmethod
    def of(status: os.stat_result) -> Stamp:
        return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def read_at(file: FileIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(max(0, end - start))


@dataclass(frozen=True, slots=True)
class Survey:
    stamp: Stamp
    sums: tuple[int, ...]
    """The checksum of everything before each block."""
    total: int
    read_whole_at: float
    assumed: bool = False
    """An edit may have gone unseen, so the file is read whole again once `rested`."""

    def sum_before(self, file: FileIO, offset: int) -> int:
        block = offset // BLOCK
        return zlib.crc32(read_at(file, block * BLOCK, offset), self.sums[block])

    @property
    def rested(self) -> bool:
        """Reading a large file whole is rationed, so that a busy room costs no more than a small one."""
        return time.monotonic() - self.read_whole_at > self.stamp.size / _RECHECKED_PER_SECOND


def survey(file: FileIO, path: Path, known: Survey | None) -> Survey:
    """The file as it is now, reading as little as `known` allows."""
    stamp = Stamp.of(os.fstat(file.fileno()))
    if known and stamp.size > _ALWAYS_READ_WHOLE:
        if stamp == known.stamp and not (known.assumed and known.rested):
            return known
        grew = stamp.inode == known.stamp.inode and stamp.size > known.stamp.size
        if grew and not known.rested and _ends_as_before(file, known):
            return _read_on(file, path, stamp, known, assumed=True)
    nothing = Survey(stamp._replace(size=0), (0,), 0, time.monotonic())
    # Another write within the same tick of the file system's clock would leave the stamp as it is.
    just_written = abs(time.time_ns() - stamp.modified) < _CLOCK_TICK_NS
    return _read_on(file, path, stamp, nothing, assumed=just_written)


def after_own_append(file: FileIO, path: Path, known: Survey) -> Survey:
    return _read_on(file, path, Stamp.of(os.fstat(file.fileno())), known, known.assumed)


def _ends_as_before(file: FileIO, known: Survey) -> bool:
    block = max(0, known.stamp.size // BLOCK - 1)
    return zlib.crc32(read_at(file, block * BLOCK, known.stamp.size), known.sums[block]) == known.total


def _read_on(file: FileIO, path: Path, stamp: Stamp, known: Survey, assumed: bool) -> Survey:
    sums, total, offset = list(known.sums), known.total, known.stamp.size
    decoder = codecs.getincrementaldecoder("utf-8")()
    file.seek(offset)
    try:
        while data := file.read(max(0, min(BLOCK - offset % BLOCK, stamp.size - offset))):
            decoder.decode(data)
            total = zlib.crc32(data, total)
            offset += len(data)
            if offset % BLOCK == 0:
                sums.append(total)
        if decoder.getstate()[0] and Stamp.of(os.fstat(file.fileno())) != stamp:
            raise ChannelUnavailable(f"{path} is being written by another program.")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8 text. Save it as UTF-8; it was left as it is.") from None
    return Survey(stamp._replace(size=offset), tuple(sums), total, known.read_whole_at, assumed)
