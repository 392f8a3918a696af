"""The algorithms that can train on a cluster."""

from functools import partial

from wordkin.folder.manifest import Description
from wordkin_trainer.cluster.corpus import ClusterCorpus
from wordkin_trainer.cluster.glove import glove_on
from wordkin_trainer.cluster.word2vec import word2vec_on
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.static.training import train_static

_LEARNERS = {"skipgram": word2vec_on, "cbow": word2vec_on, "fasttext": word2vec_on, "glove": glove_on}


def train_on_cluster(context: RunContext) -> Description:
    assert isinstance(context.corpus, ClusterCorpus)
    return train_static(context, partial(_LEARNERS[context.run.plan.algorithm], context.corpus))
