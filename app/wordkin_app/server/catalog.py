"""The models being served. Their folders are followed, so that a new version is swapped in while requests go on."""

import contextlib
import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import wordkin
from wordkin import InputError, Model, ModelFolderError
from wordkin.folder.manifest import read_manifest
from wordkin_app.server.monitoring import Metrics, fields

_log = logging.getLogger(__name__)


def load_catalog(folders: Sequence[Path], verify: bool = False) -> dict[str, Model]:
    if not folders:
        raise InputError("Name at least one model folder to serve, or try `wordkin demo`.")
    models: dict[str, Model] = {}
    for model in (wordkin.load(folder, verify=verify) for folder in folders):
        if models.setdefault(model.name, model) is not model:
            raise InputError(
                f"Two folders are named {model.name!r}, and a model goes by its folder's name. Rename one."
            )
    return models


def languages_among(models: Iterable[Model]) -> list[Model]:
    """Leave out the models built on another, such as classifiers, which share its space but are no translation."""
    return [one for one in models if one.space == one.id or "aligned_with" in one.manifest.training]


class Catalog:
    def __init__(self, models: dict[str, Model], metrics: Metrics) -> None:
        self.models = models
        """Replaced whole and never changed, so a request that took it sees one model version throughout.

        It is empty while a restarted worker waits for its folders.
        """
        self._metrics = metrics
        self._refused: dict[str, object] = {}
        self._incomplete: object = None

    def recover(self, folders: Sequence[Path]) -> None:
        """If no model is served yet, load them all once every folder is whole."""
        if self.models or (stamps := list(map(_file_stamps, folders))) == self._incomplete:
            return
        self._incomplete = stamps
        try:
            self.models = load_catalog(folders, verify=True)
        except (ModelFolderError, OSError) as error:
            _log.error("Queries get a 503 until the model folders are whole. %s", error)
        else:
            _log.info("Serving again.")

    def reload(self) -> None:
        for name, model in self.models.items():
            with contextlib.suppress(ModelFolderError, OSError):
                if read_manifest(model.stored.folder) == model.manifest:
                    self._refused.pop(name, None)
                    continue
            # A refused folder is tried again once anything in it changes, as it does while it is being copied.
            if (stamps := _file_stamps(model.stored.folder)) != self._refused.get(name):
                self._refused[name] = stamps
                self._replace(name, model)

    def _replace(self, name: str, old: Model) -> None:
        try:
            new = wordkin.load(old.stored.folder, verify=True)
        except (ModelFolderError, OSError) as error:
            self._metrics.reloads.labels(name, "refused").inc()
            _log.error("The old model goes on serving. %s", error, extra=fields(model=name, model_id=old.id))
        else:
            self.models = self.models | {name: new}
            self._metrics.reloads.labels(name, "served").inc()
            _log.info("Serving a new model version.", extra=fields(model=name, model_id=new.id, before=old.id))


def _file_stamps(folder: Path) -> list[tuple[str, int, int]]:
    found = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with contextlib.suppress(OSError):
                status = path.stat()
                found.append((str(path), status.st_size, status.st_ctime_ns))
    return sorted(found)
