"""Everything about a translator's run but its arrays. A checkpoint holds it, and the manifest is made from it."""

from pydantic import BaseModel

from wordkin.folder.manifest import Description
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.networks.schedule import Reached
from wordkin_trainer.translating.course import Outline
from wordkin_trainer.translating.scoring import Scores
from wordkin_trainer.translating.settings import TranslatorSettings


class Record(BaseModel):
    fingerprint: str | None
    settings: TranslatorSettings
    started_from: dict[str, str]
    """The ids of the models that were given."""
    outline: Outline
    reached: Reached = Reached()
    best: Scores = Scores()

    def description(self) -> Description:
        outline = self.outline
        figures = {"pairs": outline.corpus.documents, "steps": self.reached.steps}
        figures |= {reason.replace(" ", "_"): count for reason, count in outline.left_out.items()}
        return Description(
            kind="translator",
            tokenizer=Tokenizer().in_language(outline.info.source_language),
            corpus=outline.corpus,
            training=self.settings.model_dump() | self.started_from | figures,
            losses=self.reached.losses,
            fingerprint=self.fingerprint,
            held_out={"BLEU": self.best.bleu, "chrF": self.best.chrf, "pairs": len(outline.held_out)},
        )
