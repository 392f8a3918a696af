"""The peers' side of a comparison, as a user would write it: from a text file to a saved model, with their defaults."""

import sys

kind, corpus, out, dim, threads = *sys.argv[1:4], *map(int, sys.argv[4:])

if kind == "fasttext":
    import fasttext

    fasttext.train_unsupervised(corpus, dim=dim, thread=threads, verbose=0).save_model(out)
else:
    from gensim.models import Word2Vec

    model = Word2Vec(corpus_file=corpus, sg=kind == "skipgram", vector_size=dim, workers=threads)
    model.wv.save_word2vec_format(out, binary=True)
