"""Vector files whose keys hold more than the word: `war_NOUN`, `new::york_PROPN` or `/c/en/war`."""

from pydantic import BaseModel, Field

from wordkin.text.phrases import JOINER


class Affixes(BaseModel, frozen=True):
    """How a word is spelt as a key. The vocabulary lists the keys, as the file did."""

    prefix: str = ""
    suffixes: tuple[str, ...] = Field(default=("",), min_length=1)
    joiner: str = Field(default=JOINER, min_length=1, description="What stands between the words of a phrase.")

    def keys(self, word: str) -> list[str]:
        """The keys that a word may have. A tag that it has already, but in lower case, is put right."""
        spelt = self.prefix + word.replace(JOINER, self.joiner)
        return [spelt.removesuffix(suffix.lower()) + suffix for suffix in self.suffixes]

    def word(self, key: str) -> str | None:
        """None for a key of another form, such as that of another language."""
        if not (key.startswith(self.prefix) and key.endswith(self.suffixes)):
            return None
        suffix = max(filter(key.endswith, self.suffixes), key=len)
        return key.removeprefix(self.prefix).removesuffix(suffix).replace(self.joiner, JOINER)
