"""How a scheduler or an agent starts this vibemem, on this memory, with none of the shell's environment."""

import os
import re
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from vibemem.agents.roots import this_machine
from vibemem.base import programs
from vibemem.base.errors import ConfigError
from vibemem.config import Settings
from vibemem.search.extra import KEY_VARIABLE
from vibemem_providers.registry import installed

_AS_A_MODULE = ("-P", "-m", "vibemem")  # -P, or the project's own modules could shadow ours
_XDG_DEFAULTS = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_CACHE_HOME": ".cache"}
_WINDOWS_DEFAULTS = {"APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local"}
_VARIABLES = {"HOME", "HF_HOME", "HF_HUB_CACHE", "WSL_DISTRO_NAME", *_XDG_DEFAULTS}


@dataclass(frozen=True)
class Launcher:
    program: tuple[str, ...]
    flags: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)

    def command(self, *words: str) -> list[str]:
        """For a caller that sets `environment` itself."""
        return [*self.program, *words, *self.flags]

    def whole_command(self, *words: str) -> list[str]:
        """With the variables as `--env` flags, which read the same in every shell and scheduler."""
        variables = (word for name, value in self.environment.items() for word in ("--env", f"{name}={value}"))
        return [*self.command(*words), *variables]

    def scheduled_command(self) -> list[str]:
        """On Windows through pythonw, or a console would open at every run."""
        windowless = Path(sys.executable).with_name("pythonw.exe")
        is_usable = windowless.exists() and not _in_a_cache(Path(sys.prefix))
        launcher = replace(self, program=(str(windowless), *_AS_A_MODULE)) if is_usable else self
        return launcher.whole_command("schedule", "run")


def this_launcher(settings: Settings) -> Launcher:
    """A database that the config file names is left to that file, so that a later change there is followed."""
    chosen_here = settings.origins.get("db") in ("--db", "$VIBEMEM_DB")
    launcher = Launcher(_program(), ("--db", str(settings.db)) if chosen_here else (), _environment())
    for word in launcher.whole_command():
        if re.search(r"[\x00-\x1f\ud800-\udfff]", word):
            raise ConfigError(f"{word!r} has a character that no settings file can hold. Use a plainer name.")
    return launcher


def is_carried(variable: str) -> bool:
    """Whether it decides which database, config, host name, roots or model vibemem uses."""
    if "PASSPHRASE" in variable or variable == KEY_VARIABLE:  # a crontab or a settings file is no place for them
        return False
    return (
        variable in _VARIABLES
        or variable.startswith("VIBEMEM_")
        or any(variable in provider.variables for provider in installed().providers.values())
    )


def _program() -> tuple[str, ...]:
    on_path = list(map(Path, programs.find_all("vibemem")))
    if _in_a_cache(Path(sys.prefix)):
        for script in on_path:
            if not _in_a_cache(script) and not _in_a_cache(script.resolve()):
                return (str(script),)
        raise ConfigError(
            f"This vibemem runs from a cache that may be emptied ({sys.prefix}). "
            "Install it with `uv tool install` or `pipx install`, and run this again from there."
        )
    if own := next(programs.find_all("vibemem", [sysconfig.get_path("scripts")]), None):
        # A link on the PATH outlives an upgrade that moves the environment.
        return (next((str(script) for script in on_path if script.samefile(own)), own),)
    return sys.executable, *_AS_A_MODULE


def _in_a_cache(path: Path) -> bool:
    # Only folders above count, because uv puts that tag into every environment too.
    return any(folder.name in (".cache", "Caches") or (folder / "CACHEDIR.TAG").exists() for folder in path.parents)


def _environment() -> dict[str, str]:
    """The carried variables, less those that only repeat the default."""
    machine = this_machine()
    # Without its XDG variables, macOS would use another config and database, in ~/Library.
    folders = _WINDOWS_DEFAULTS | ({} if machine.platform == "darwin" else _XDG_DEFAULTS)
    defaults = {name: str(Path(machine.home, folder)) for name, folder in folders.items()}
    defaults["HOME"] = _login_home()
    carried = {
        name: os.path.abspath(value) if name != "VIBEMEM_HOST" and os.path.isdir(value) else value
        for name, value in sorted(os.environ.items())
        if value and is_carried(name) and name != "VIBEMEM_DB" and value != defaults.get(name)
    }
    if machine.windows_home:  # under WSL, it is the PATH that names it
        carried["PATH"] = f"/usr/local/bin:/usr/bin:/bin:{machine.windows_home}/AppData/"
    return carried


def _login_home() -> str:
    if sys.platform != "win32":
        import pwd  # noqa: PLC0415 - not on Windows

        with suppress(KeyError):
            return pwd.getpwuid(os.getuid()).pw_dir
    return ""
