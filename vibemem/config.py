"""Settings: defaults, then config.toml, then the environment, then flags."""

import difflib
import os
import platform
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from vibemem.base import mounts
from vibemem.base.errors import CancelledError, ConfigError
from vibemem.base.files import write_text
from vibemem.base.paths import absolute, require_regular
from vibemem.text.clean import one_line


class Settings(NamedTuple):
    """The value of every setting. `redact_patterns` is `patterns` under `[redact]` in the file."""

    db: Path
    host: str
    journal: str = "wal"
    exclude: tuple[str, ...] = ()
    roots: Mapping[str, tuple[str, ...]] = {}
    default_roots: bool = True
    documents: tuple[str, ...] = ()
    images: bool = False
    redact_patterns: tuple[str, ...] = ()
    redact_personal: tuple[str, ...] = ()
    sync_folder: Path | None = None
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    notes_enabled: bool = True
    retention_sessions: str | None = None
    model_command: tuple[str, ...] = ()
    model_budget: int = 120_000
    model_timeout: int = 300
    notify: bool = False
    prices: Mapping[str, Mapping[str, float]] = {}
    tui_theme: str | None = None
    tui_keys: Mapping[str, str] = {}

    file: Path | None = None
    """The config file that they follow."""
    origins: Mapping[str, str] = {}
    """Where each value that is not a default came from, by its name in the file."""
    unknown: tuple[str, ...] = ()
    """Names in the file that mean nothing to this version."""

    @property
    def is_demo(self) -> bool:
        return self.origins.get("db") == "--demo"


# name in the file: (shape, environment variable)
OPTIONS: dict[str, tuple[str, str | None]] = {
    "db": ("a path", "VIBEMEM_DB"),
    "host": ("text", "VIBEMEM_HOST"),
    "journal": ('"wal" or "delete"', None),
    "exclude": ("a list of text", None),
    "roots": ("a table of lists of paths", None),
    "default_roots": ("true or false", None),
    "documents": ("a list of paths", None),
    "images": ("true or false", None),
    "redact.patterns": ("a list of text", None),
    "redact.personal": ("a list of text", None),
    "sync.folder": ("a path", None),
    "semantic.model": ("text", None),
    "notes.enabled": ("true or false", None),
    "retention.sessions": ('an age in quotes, such as "90d"', None),
    "model.command": ("a list of words, each in its own quotes", None),
    "model.budget": ("a whole number above 0", None),
    "model.timeout": ("a whole number above 0", None),
    "notify": ("true or false", None),
    "prices": ("a table of models, each with its prices", None),
    "tui.theme": ("text", None),
    "tui.keys": ("a table of text", None),
}
TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_PRIVACY_OPTIONS = ("exclude", "redact.patterns", "redact.personal")
_TOP_NAMES = {option.partition(".")[0] for option in OPTIONS}
_FOLLOWED_OPTIONS = (*_PRIVACY_OPTIONS, "documents", "semantic.model")  # they decide what is stored or sent


class RulesChangedError(CancelledError):
    """A privacy rule changed while text was being stored under the earlier ones."""


def config_file() -> Path:
    return platformdirs.user_config_path("vibemem", appauthor=False) / "config.toml"


def field_of(option: str) -> str:
    return option.replace(".", "_")


def load(db: str | os.PathLike[str] | None = None) -> Settings:
    """The settings in force. `db` is the `--db` flag."""
    file = config_file()
    values: dict[str, Any] = {
        "db": platformdirs.user_data_path("vibemem", appauthor=False) / "vibemem.db",
        "host": platform.node().partition(".")[0] or "unnamed",
    }
    origins, unknown = {}, []
    for option, value in _options_in(file).items():
        if option in OPTIONS:
            values[field_of(option)], origins[option] = value, "config file"
        else:
            unknown.append(option)
    for option, (shape, variable) in OPTIONS.items():
        if variable and (value := os.environ.get(variable)):
            values[field_of(option)], origins[option] = _convert(shape, value, Path()), f"${variable}"
    if db is not None:
        values["db"], origins["db"] = absolute(db), "--db"
    if mounts.NETWORK.fullmatch(mounts.file_system(values["db"])):
        values.setdefault("journal", "delete")  # two machines that share a WAL damage the database
    for model, prices in values.get("prices", {}).items():
        if not {"input", "output"} <= prices.keys():
            raise ConfigError(f"The prices of {model} in {file} need both `input` and `output`. Add the missing one.")
    values["host"] = one_line(values["host"], 64)
    return Settings(**values, file=file, origins=origins, unknown=tuple(unknown))


def refreshed(settings: Settings) -> Settings:
    """With the privacy rules, documents and model that the file has now, so that they hold in a running process."""
    if settings.file is None:
        return settings
    options = _options_in(settings.file)
    defaults: dict[str, Any] = Settings._field_defaults
    return settings._replace(**{field_of(it): options.get(it, defaults[field_of(it)]) for it in _FOLLOWED_OPTIONS})


def check_current(settings: Settings) -> None:
    """Call it before storing text that was prepared a while ago."""
    now = refreshed(settings)
    if not all(set(getattr(now, name)) <= set(getattr(settings, name)) for name in map(field_of, _PRIVACY_OPTIONS)):
        raise RulesChangedError("A privacy rule was added to the config meanwhile. Run this again.")


def save(option: str, value: str | bool) -> None:
    """Set one option in the config file, keeping its comments and all else."""
    import tomlkit  # noqa: PLC0415 - slow to import, and seldom needed

    file = config_file()
    _read(file)  # refuses a file that does not parse
    document = tomlkit.parse(file.read_text(encoding="utf-8-sig") if file.exists() else "")
    section, _, name = option.rpartition(".")
    (document.setdefault(section, tomlkit.table()) if section else document)[name] = value
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_text(file, tomlkit.dumps(document))
    except OSError as error:
        raise ConfigError(f"Cannot write {file}: {error.strerror}. Set `{option}` there yourself.") from None


def remedy_for(unknown: str) -> str:
    """TOML puts a line at the end of a file into its last table, where a right name becomes an unknown one."""
    if meant := next((option for option in OPTIONS if unknown.endswith(f".{option}")), None):
        return f"To set `{meant}`, move that line above the first [heading] of the file."
    close = difflib.get_close_matches(unknown, OPTIONS, n=1, cutoff=0.8)
    return f"If you mean `{close[0]}`, write that." if close else "`vibemem config` lists the settings."


def _read(file: Path) -> dict[str, Any]:
    try:
        require_regular(file)
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        if os.path.exists(f"{file}.txt"):  # as Notepad and TextEdit save it. Its privacy rules would not hold.
            raise ConfigError(f"{file}.txt is not read under that name. Rename it to {file.name}.") from None
        return {}
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"Cannot read {file}: {error}. It must be a readable UTF-8 file.") from None
    except tomllib.TOMLDecodeError as error:
        hint = " A Windows path goes in single quotes." * ("\\" in str(error) or "hex value" in str(error))
        raise ConfigError(f"{file} is not valid TOML: {error}. Correct that line.{hint}") from None


def _options_in(file: Path) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for option, value in _flatten(_read(file)):
        # By its parts, since TOML splits an unquoted name such as gpt-5.5 at the dot.
        if (price := re.fullmatch(r"prices\.(.+)\.(\w+)", option)) and price[2] in TOKEN_KINDS:
            if type(value) not in (int, float) or not 0 <= value < 1e9:
                raise ConfigError(f"`{option}` in {file} must be a number: US dollars for a million tokens.")
            options.setdefault("prices", {}).setdefault(price[1], {})[price[2]] = value
            continue
        if option not in OPTIONS:
            _refuse_if_misspelt(option, file)
            options[option] = value
            continue
        shape = OPTIONS[option][0]
        try:
            value = _convert(shape, value, file.parent)
        except TypeError:
            raise ConfigError(f"`{option}` in {file} must be {shape}. Correct it or remove it.") from None
        options[option] = (*options.get(option, ()), *value) if option in _PRIVACY_OPTIONS else value
    return options


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A privacy rule counts wherever it stands, since TOML puts a line at the end of a file into its last table."""
    for key, value in table.items():
        name = prefix + key
        if rule := next((option for option in _PRIVACY_OPTIONS if f".{name}".endswith(f".{option}")), None):
            yield rule, value
        elif isinstance(value, dict) and name in OPTIONS and name != "prices":
            strays = {key: item for key, item in value.items() if key in _TOP_NAMES}
            yield from _flatten(strays, f"{name}.")
            yield name, {key: item for key, item in value.items() if key not in strays}
        elif isinstance(value, dict):
            yield from _flatten(value, f"{name}.")
        else:
            yield name, value


def _refuse_if_misspelt(option: str, file: Path) -> None:
    """Any other unknown name is a warning. This one would let through what the person means to keep out."""
    words = re.split(r"[._-]", option.lower())
    meant = [rule for rule in _PRIVACY_OPTIONS if difflib.get_close_matches(rule.rpartition(".")[2], words, cutoff=0.8)]
    meant = meant or [rule for rule in _PRIVACY_OPTIONS if any(word.startswith(rule[:5]) for word in words)]
    if meant:
        rules = "` or `".join(meant)
        raise ConfigError(f"`{option}` in {file} is not a setting. If you mean `{rules}`, write that.")


def _convert(shape: str, value: Any, base: Path) -> Any:
    match shape, value:
        case ("text", str()) | ("true or false", bool()) | ('"wal" or "delete"', "wal" | "delete"):
            return value
        case 'an age in quotes, such as "90d"', str():
            return value
        case "a path", str():
            return _path(value, base)
        case "a list of text", str():
            return (value,)
        case "a whole number above 0", int() if value > 0 and value is not True:
            return value
        case "a list of text" | "a list of words, each in its own quotes", list():
            return tuple(_convert("text", item, base) for item in value)
        case "a list of paths", _:
            return tuple(str(_path(path, base)) for path in _convert("a list of text", value, base) if path.strip())
        case "a table of text", dict():
            return {name: _convert("text", item, base) for name, item in value.items()}
        case "a table of lists of paths", dict():
            lists = {name: _convert("a list of text", item, base) for name, item in value.items()}
            return {name: tuple(str(_path(path, base)) for path in paths) for name, paths in lists.items()}
    raise TypeError(shape)


def _path(typed: str, base: Path) -> Path:
    if re.search(r"[\x00-\x1f]", typed.strip()):
        cause = "In double quotes TOML reads a backslash as an escape"
        raise ConfigError(f"The path {typed!r} in the config cannot be used. {cause}. Put it in single quotes.")
    return absolute(typed, base)
