"""Attributes that are checked together and then brought into effect together."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

T = TypeVar("T")


class SettingError(ValueError):
    """A solid or joint was given a wrong value. Its `cause` does not name it, so a caller can use its own name."""

    def __init__(self, owner: object, cause: str, setting: str = "") -> None:
        super().__init__(f"{owner}: {cause}")
        self.cause, self.setting = cause, setting  # The setting is empty if several do not go together.


class Setting(Generic[T]):
    def __init__(self, check: Callable[[str, Any], T], default: Any = None) -> None:
        self.check, self.default = check, default

    def __set_name__(self, owner: Any, name: str) -> None:
        self.name = name

    def __get__(self, owner: "Configurable", kind: type) -> T:
        value: T = self if owner is None else owner._read(self.name)
        return value

    def __set__(self, owner: "Configurable", value: Any) -> None:
        owner.configure(**{self.name: value})


class Values(dict[str, Any]):
    """Holds only the settings that differ from their defaults, which in a large world is most of its memory saved."""

    __slots__ = ("defaults",)

    def __init__(self, defaults: dict[str, Any]) -> None:
        self.defaults = defaults

    def __missing__(self, name: str) -> Any:
        return self.defaults.get(name)

    def copy(self) -> "Values":
        own = Values(self.defaults)
        own.update(self)
        return own

    def store(self, changes: dict[str, Any]) -> None:
        for name, value in changes.items():
            if value is self.defaults.get(name):
                self.pop(name, None)
            else:
                self[name] = value

    def after(self, changes: dict[str, Any]) -> dict[str, Any]:
        return {**self.defaults, **self, **changes}


class Configurable:
    SETTINGS: ClassVar[dict[str, Setting[Any]]]
    DEFAULTS: ClassVar[dict[str, Any]]
    KIND: ClassVar[str]
    name: str
    index: int
    _serial: int  # see snapshots.py
    _packed: Any = None  # its settings for a snapshot, until they change

    @cached_property
    def data(self) -> dict[Any, Any]:
        """A script's own."""
        return {}

    def __init_subclass__(cls) -> None:
        cls.SETTINGS = {name: each for name, each in vars(cls).items() if isinstance(each, Setting)}
        cls.DEFAULTS = {name: each.default for name, each in cls.SETTINGS.items() if each.default is not None}

    def __repr__(self) -> str:
        return f"{self.KIND} {self.name!r}" if self.name else f"{self.KIND} {getattr(self, 'index', '')}".strip()

    def configure(self, **changes: Any) -> None:
        """Change several attributes at once. If any value is wrong, none changes."""
        self._apply(self._checked(changes))

    def _checked(self, given: dict[str, Any]) -> dict[str, Any]:
        if unknown := given.keys() - self.SETTINGS.keys():
            raise TypeError(f"{self} has no setting {min(unknown)!r}")
        changes = self._each_checked(given)
        try:
            self._reconcile(changes)
        except ValueError as error:
            raise SettingError(self, str(error)) from None
        return changes

    def _each_checked(self, given: dict[str, Any]) -> dict[str, Any]:
        checked = {}
        for name, value in given.items():
            try:
                checked[name] = self.SETTINGS[name].check(name, value)
            except ValueError as error:
                raise SettingError(self, str(error), name) from None
        return checked

    def _reconcile(self, changes: dict[str, Any]) -> None:
        """Check the changes against each other and the present settings, and put them in the terms that are kept."""
        raise NotImplementedError

    def _apply(self, changes: dict[str, Any]) -> None:
        raise NotImplementedError

    def _read(self, name: str) -> Any:
        raise NotImplementedError
