import pytest

from pysetops.io import _text


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a new file."""

    def write(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(params=[_text.BLOCK_BYTES, 1], ids=["one block", "a block a line"])
def _any_block_size(request, monkeypatch):
    """A file's meaning must not depend on where its blocks end."""
    monkeypatch.setattr(_text, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(_text, "_HEAD_BYTES", min(_text._HEAD_BYTES, 200 * request.param))
