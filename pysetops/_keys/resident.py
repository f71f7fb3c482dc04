"""What our four classes share: they live on a device, move to another, and pickle."""

from typing import Any, Self

from pysetops._adapters import Column, adapter_named
from pysetops._kernels import Device, device_named


class Resident:
    _home: Device
    _streams: dict[int, Any] | None = None  # on a GPU, those that have used the object

    def _settle(self, device: Device) -> None:
        self._home = device
        if device.gpu is not None:
            self._streams = {}
            self._note_stream()

    @property
    def _device(self) -> Device:
        """Whoever is about to use the object's arrays asks for this."""
        if self._streams is not None:
            self._note_stream()
        return self._home

    def _note_stream(self) -> None:
        arrays: Any = self._home.arrays
        if self._streams is not None and (handle := arrays.stream_handle()) not in self._streams:
            self._streams[handle] = arrays.stream()

    def __del__(self) -> None:
        # A pool gives freed memory straight back to the stream that took it, whatever other streams still read.
        if self._streams and len(self._streams) > 1:
            for stream in self._streams.values():
                stream.synchronize()

    def _column(self) -> Column:
        """The object as an array of keys."""
        raise TypeError(f"a {type(self).__name__} is not an array")

    def _parts(self) -> dict[str, Any]:
        """All that the object holds, as NumPy arrays and plain values. Pickles store this."""
        raise NotImplementedError

    def _restore(self, device: Device, **parts: Any) -> None:
        raise NotImplementedError

    @property
    def device(self) -> str:
        """Where the object is: "cpu", or such as "cuda:0"."""
        return self._home.name

    def to(self, device: Any) -> Self:
        """Return the object on `device`: "cpu", "cuda", "cuda:N", or an array's `device`."""
        target = device_named(device, self._home.adapter)
        return self if target is self._home else self._moved_to(target)

    def _moved_to(self, device: Device) -> Self:
        moved = object.__new__(type(self))
        moved._restore(device, **self._parts())
        return moved

    # The libraries' own pickles lose data: JAX's narrows 64 bits to 32, and PyTorch's fail on wide unsigned dtypes.
    def __getstate__(self) -> dict[str, Any]:
        return {"library": self._home.adapter.name, "device": self.device, "parts": self._parts()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(device_named(state["device"], adapter_named(state["library"])), **state["parts"])
