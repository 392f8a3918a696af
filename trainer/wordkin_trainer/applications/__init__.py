"""Learning what is built on word vectors. Each gives a model folder that does not need its base."""
