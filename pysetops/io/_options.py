"""What a caller may say about a file that the file does not say for itself."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Options:
    """The readers' keyword arguments, where None means "work it out from the file"."""

    columns: Sequence[int | str] | None = None
    header: bool | None = None
    skip_rows: int = 0
    delimiter: str | None = None
    comments: bool | None = None
    as_text: bool = False
    encoding: str | None = None
    format: str | None = None
    shape: Sequence[int] | None = None
    has_values: bool = True
    index_base: int | None = None
    progress: bool = False  # whether a long read shows a bar on standard error

    def __post_init__(self) -> None:
        if isinstance(self.columns, str):
            raise TypeError(f"columns must be a sequence of names or positions, not {self.columns!r}")
        for name in ("header", "comments"):
            # pandas spells "the first row is a header" as 0, which would mean the opposite here.
            if not isinstance(getattr(self, name), bool | None):
                raise TypeError(f"{name} must be True, False or None, not {getattr(self, name)!r}")
        if self.skip_rows < 0:
            raise ValueError(f"skip_rows must be 0 or more, not {self.skip_rows}")
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r'):
            raise ValueError(f"delimiter must be one ASCII character, not {self.delimiter!r}")
        if self.index_base not in (None, 0, 1):
            raise ValueError(f"index_base must be 0 or 1, not {self.index_base!r}")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding must be one that Python knows, not {self.encoding!r}") from None
