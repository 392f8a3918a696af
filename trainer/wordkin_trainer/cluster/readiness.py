"""Checking that a cluster's machines can do the work, before any is sent to them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wordkin.errors import ClusterError
from wordkin.extras import install_command

_PACKAGES = "wordkin", "distributed", "icu4py"
"""The last has the dictionaries that cut text into words, which must cut every shard alike."""


def require_versions(client: Any) -> None:
    """Compare through Dask's own request, which sends no code: bytecode from one Python can crash another."""
    found = client.get_versions(packages=_PACKAGES)
    here = _compared(found["client"])
    machines = {f"scheduler at {client.scheduler.address}": found["scheduler"]}
    machines |= {f"worker at {address}": report for address, report in found["workers"].items()}
    for machine, report in machines.items():
        for name, version in _compared(report).items():
            if version != here[name]:
                has = f"{name} {version}" if version else f"no {name}"
                raise ClusterError(
                    f"The {machine} has {has}, but this machine has {name} {here[name]}. On Python {here['Python']}, "
                    f"run `{install_command('cluster')} -c constraints.txt` in the same clone of wordkin on both, "
                    "and start it again."
                )


def require_paths(client: Any, paths: Sequence[str]) -> None:
    for address, unseen in client.run(_first_unseen, paths, on_error="ignore").items():
        if unseen:
            raise ClusterError(
                f"The worker at {address} cannot see {unseen}. Put the text where every worker has it under the same "
                "path."
            )


def _compared(report: Mapping[str, Any]) -> dict[str, str | None]:
    python = ".".join(report["host"]["python"].split(".")[:2])
    return {"Python": python} | {name: report["packages"].get(name) for name in _PACKAGES}


def _first_unseen(paths: Sequence[str]) -> str | None:
    return next((path for path in paths if not Path(path).exists()), None)
