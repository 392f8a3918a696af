"""The algorithms that learn one vector for each word: word2vec, fastText and GloVe."""
