"""The names by which a manifest or a recipe chooses a model's parts."""

from collections.abc import Callable

from .errors import SettingError


class Parts[Maker](dict[str, Maker]):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    def register[Own](self, name: str) -> Callable[[Own], Own]:
        def add(maker: Own) -> Own:
            self[name] = maker  # type: ignore[assignment]
            return maker

        return add

    def __missing__(self, name: str) -> Maker:
        raise SettingError(
            f"There is no {self.kind} {name!r}. Choose from {sorted(self)}, "
            "or import the module that registers it."
        )
