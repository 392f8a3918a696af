"""The forward pass, written once: the server runs it on NumPy, and the trainer has JAX differentiate it."""

from collections.abc import Mapping
from dataclasses import dataclass

from wordkin.elmo.architecture import Architecture
from wordkin.engine import Array, Engine

State = tuple[Array, Array]
"""An LSTM's cell and its output."""


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    weights: Mapping[str, Array]
    engine: Engine

    def words(self, spelt: Array) -> Array:
        """Map words x characters to words x projection, with no context."""
        xp, architecture = self.engine.xp, self.architecture
        letters, found = self.weights["characters"][spelt], []
        for number, (span, _) in enumerate(architecture.filters):
            places = spelt.shape[1] - span + 1
            windows = xp.concatenate([letters[:, start : start + places] for start in range(span)], axis=2)
            strongest = self.engine.dot(windows, self.weights[f"filter {number}"]).max(axis=1)
            found.append(strongest + self.weights[f"filter {number} bias"])
        features = xp.concatenate(found, axis=1)
        features = xp.maximum(features, 0) if architecture.activation == "relu" else xp.tanh(features)
        for number in range(architecture.highways):
            gate = self._sigmoid(self._affine(features, f"gate {number}"))
            features = gate * xp.maximum(self._affine(features, f"transform {number}"), 0) + (1 - gate) * features
        return self._affine(features, "projection")

    def read(self, words: Array, direction: str) -> tuple[list[Array], list[State]]:
        """Run one direction's LSTMs over steps x sentences x projection, which are in its order of reading.

        Gives each layer's outputs in that shape, and each layer's last state.
        """
        layers, states = [words], []
        for layer in range(self.architecture.layers):
            state, outputs = self._lstm(layers[-1], f"{direction} {layer}")
            layers.append(outputs + layers[-1] if layer and self.architecture.skip_connections else outputs)
            states.append(state)
        return layers[1:], states

    def _lstm(self, inputs: Array, name: str) -> tuple[State, Array]:
        xp, dot, scan = self.engine
        weights, architecture = self.weights, self.architecture

        def step(state: State, incoming: Array) -> tuple[State, Array]:
            cell, output = state
            admit, candidate, keep, show = xp.split(incoming + dot(output, weights[f"{name} recurrent"]), 4, axis=1)
            cell = self._sigmoid(keep + 1) * cell + self._sigmoid(admit) * xp.tanh(candidate)
            cell = self._clipped(cell, architecture.cell_clip)
            output = dot(self._sigmoid(show) * xp.tanh(cell), weights[f"{name} projection"])
            output = self._clipped(output, architecture.projection_clip)
            return (cell, output), output

        cell, output = (xp.tile(weights[f"{name} first {part}"], (inputs.shape[1], 1)) for part in ("cell", "output"))
        return scan(step, (cell, output), dot(inputs, weights[f"{name} input"]) + weights[f"{name} bias"])

    def _affine(self, rows: Array, name: str) -> Array:
        return self.engine.dot(rows, self.weights[name]) + self.weights[f"{name} bias"]

    def _sigmoid(self, values: Array) -> Array:
        # Unlike exp, tanh cannot overflow.
        return 0.5 * self.engine.xp.tanh(0.5 * values) + 0.5

    def _clipped(self, values: Array, limit: float | None) -> Array:
        return values if limit is None else self.engine.xp.clip(values, -limit, limit)
