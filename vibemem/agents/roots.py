"""Where to look for each agent's transcripts."""

import os
import re
import sys
from collections.abc import Collection

from vibemem.base.errors import ConfigError
from vibemem.config import Settings, config_file
from vibemem_providers.model import Machine
from vibemem_providers.registry import installed


def this_machine() -> Machine:
    return Machine(os.path.expanduser("~"), os.environ, sys.platform, _windows_home())


def find_roots(settings: Settings) -> dict[str, list[str]]:
    """Each provider's default roots and those from the config, whether they exist or not."""
    machine, providers = this_machine(), installed().providers
    if unknown := settings.roots.keys() - providers.keys():
        raise ConfigError(f"`roots.{min(unknown)}` in the config names no agent. Use one of: {', '.join(providers)}.")
    roots = {}
    for name, provider in providers.items():
        defaults = provider.roots(machine) if settings.default_roots else []
        paths = (os.path.abspath(os.path.expanduser(root)) for root in (*defaults, *settings.roots.get(name, ())))
        roots[name] = list(dict.fromkeys(paths))
    return roots


def origin_of(settings: Settings, name: str, root: str) -> str:
    """Why `root` is among a provider's roots: the config, a variable of the agent's, or the default."""
    if root in settings.roots.get(name, ()):
        return settings.origins["roots"]
    provider, machine = installed().providers[name], this_machine()
    for variable in provider.variables:
        without = machine._replace(environ={key: value for key, value in os.environ.items() if key != variable})
        if root not in map(os.path.abspath, provider.roots(without)):
            return f"${variable}"
    return "default"


def _windows_home() -> str | None:
    """Under WSL, this person's Windows home. Other people's folders beside it are not ours to read."""
    if "WSL_DISTRO_NAME" not in os.environ:
        return None
    if profile := re.search(r"/mnt/[a-z]/Users/[^/:]+(?=/AppData/)", os.environ.get("PATH", "")):
        return profile[0]
    return f"/mnt/c/Users/{user}" if (user := os.environ.get("USER")) else None


def notable_roots(settings: Settings) -> dict[str, list[str]]:
    """Each provider's roots that exist or were asked for. Most usual places are of agents that are not installed."""
    return {
        name: [root for root in roots if os.path.exists(root) or origin_of(settings, name, root) != "default"]
        for name, roots in find_roots(settings).items()
        if roots
    }


def not_found(names: Collection[str]) -> str:
    return f"Not found here: {', '.join(sorted(names))}. `vibemem config --all` shows where it looks for them."


def where_it_looks(settings: Settings) -> str:
    """For whoever finds the memory empty."""
    roots = notable_roots(settings)
    folders = [f"  {name}: {', '.join(paths)}" for name, paths in roots.items() if paths]
    lines = ["vibemem looks in:", *folders] if folders else ["No agent's folder was found."]
    if absent := [name for name, paths in roots.items() if not paths]:
        lines.append(not_found(absent))
    lines.append(f"Add other folders under [roots] in {config_file()}, or look around with `vibemem --demo`.")
    return "\n".join(lines)
