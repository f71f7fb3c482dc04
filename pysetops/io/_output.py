"""Opening a file for output that appears whole or not at all."""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from pysetops.io._errors import naming
from pysetops.io._formats import BINARY_FORMATS, CODECS, format_of, suffix_of
from pysetops.io._input import STANDARD_STREAM, FilePath

# Extensions that promise a format other than plain text, and which no writer here produces.
_FOREIGN = re.compile(
    r"\.(xls[xmb]?|ods|numbers|(nd|geo|cy)?js(onl?)?|xml|x?html?|ya?ml|toml|rdf|ttl|nt|owl|sql|pdf|docx?|rtf"
    r"|feather|arrows?|ipc|orc|avro|lance|h5|hdf5?|nc|zarr|mat|rds|rda|rdata|dta|sav|sas7bdat|dbf|shp|gpkg"
    r"|pkl|g?pickle|joblib|pth?|safetensors|msgpack|pb|bin|db|sqlite3?|duckdb|png|jpe?g|svg"
    r"|dot|gv|gdf|gt|gxl|gw|dl|tlp|tgf|lgl|lgf|xgmml|cx|[gsd]6|graph6|sparse6|graphmlz|rb|hb|sg"
    r"|zip|tar|t[gbx]z2?|7z|rar|lz4?|lzma|lzo|br|z|zstd|gzip|bzip2|snappy|sz|gz|bz2|xz|zst)"
)


@contextmanager
def open_output(path: FilePath, formats: list[str]) -> Iterator[tuple[BinaryIO, str]]:
    """A stream that is compressed as the name says, and which of `formats` the name asks for."""
    name = os.fsdecode(path)
    format, codec = format_of(name), CODECS.get(Path(name).suffix.lower())
    with naming(name):
        if format not in formats or _FOREIGN.fullmatch(suffix_of(name)):
            others = ", ".join(other for other in formats if other != "edges")
            raise ValueError(f"this is written as text or {others}, not as {suffix_of(name)}")
        if codec and format in BINARY_FORMATS.values():
            raise ValueError(f"only text can be compressed, not {suffix_of(name)}")
        try:
            with _target(name) as file, codec[1](file, "wb") if codec else nullcontext(file) as stream:
                yield stream, format
        except OSError as error:  # which would name the temporary file
            raise OSError(error.errno, error.strerror or str(error), name) from None


def descriptor_of(path: FilePath) -> int | None:
    """The open file of this process that a name such as "-", /dev/stderr or a link to /dev/fd/3 stands for."""
    if path == STANDARD_STREAM:
        return 1
    link = Path(path)
    for _ in range(40):  # as many links as Linux follows
        if link.name.isdecimal() and link.parent.resolve() == Path("/dev/fd").resolve():
            return int(link.name)
        if link.is_symlink():
            link = link.parent / link.readlink()
    return None


def _target(name: str) -> Any:
    if name == STANDARD_STREAM:
        sys.stdout.flush()
        return nullcontext(sys.stdout.buffer)
    if (descriptor := descriptor_of(name)) is not None:  # opening it again would empty a log
        sys.stdout.flush()
        return open(os.dup(descriptor), "wb")
    path = Path(name)
    return path.open("wb") if path.exists() and not path.is_file() else _replacing(path.resolve())


@contextmanager
def _replacing(final: Path) -> Iterator[BinaryIO]:
    if old := final.exists() and final.stat():
        final.open("ab").close()  # renaming alone would overwrite a read-only file
    partial, mode = final.with_name(f".{uuid.uuid4().hex}.partial"), 0o600 if old else 0o666
    try:
        try:  # a file without a name vanishes with its process, however that ends
            descriptor = os.open(final.parent, os.O_TMPFILE | os.O_WRONLY, mode)
        except (OSError, AttributeError):  # not every file system has them
            descriptor = os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
        try:
            with open(descriptor, "wb", closefd=False) as file:
                yield file
            if not partial.exists():
                os.link(f"/proc/self/fd/{descriptor}", partial, src_dir_fd=descriptor, follow_symlinks=True)
        finally:
            os.close(descriptor)
        if old:
            with suppress(OSError):
                os.chown(partial, old.st_uid, old.st_gid)
            shutil.copymode(final, partial)
        if old and (partial.stat().st_uid, partial.stat().st_gid) != (old.st_uid, old.st_gid):
            shutil.copyfile(partial, final)  # only root may give a file away, so another's is filled in place
        else:
            partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
