"""A model on its way into a folder. Nobody sees it before it is published."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import row_blocks
from wordkin.folder.capability import Capability
from wordkin.folder.generations import NewGeneration
from wordkin.folder.manifest import Description, Manifest, StoredFile, format_version
from wordkin.folder.reading import StoredModel
from wordkin.folder.writing import FolderWriter


class Draft:
    def __init__(self, writer: FolderWriter) -> None:
        self._writer, self.generation = writer, NewGeneration(writer.folder)
        self.sections: dict[str, Any] = {}
        """The manifest's fields for the files that have been added."""

    def add_rows(self, name: str, blocks: Iterable[NDArray[Any]]) -> NDArray[Any]:
        """Store an array some rows at a time, and map it back."""
        self.generation.save_rows(name, blocks)
        return self.array(name)

    def add_matrix(self, name: str, matrix: NDArray[Any]) -> None:
        self.generation.save_rows(name, (matrix[block] for block in row_blocks(*matrix.shape)))

    def add_bytes(self, name: str, content: bytes | memoryview) -> None:
        self.generation.part(name).write_bytes(content)

    def array(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.generation.path / name, mmap_mode="r"))

    def adopt(self, base: StoredModel, capabilities: Iterable[Capability[Any]]) -> None:
        """Take what another model has of these capabilities as this one's own, so that it outlives the other.

        What has been added already stays.
        """
        fields = dict(base.manifest)
        for capability in capabilities:
            self.sections = {name: fields[name] for name in capability.sections if name in fields} | self.sections
            for name in filter(base.__contains__, (*capability.files, *capability.other_files)):
                if not (self.generation.path / name).exists():
                    self.generation.adopt(name, base.checked_path(name))

    def opened(self, description: Description) -> StoredModel:
        """What has been added so far, for a later step to read. It has no id yet."""
        manifest = self._manifest(description, self.generation.files(lambda path: ""), "0" * 16)
        return StoredModel(self._writer.folder, manifest, is_verified=True)

    def publish(self, description: Description, capabilities: Sequence[Capability[Any]]) -> Manifest:
        description, files = description.model_copy(update=self.sections), self.generation.seal()
        facts = [files[name].sha256 for capability in capabilities for name in capability.files if name in files]
        facts += [fact for capability in capabilities for fact in capability.identity(description)]
        manifest = self._manifest(description, files, hashlib.sha256(" ".join(facts).encode()).hexdigest()[:16])
        self._writer.publish(self.generation, manifest)
        return manifest

    def _manifest(self, description: Description, files: dict[str, StoredFile], model_id: str) -> Manifest:
        return Manifest(
            **dict(description) | self.sections,
            format_version=format_version(description.tokenizer, self.sections),
            model_id=model_id,
            created=datetime.now(UTC).replace(microsecond=0),
            generation=self.generation.name,
            previous=current.generation if (current := self._writer.current) else None,
            files=files,
        )
