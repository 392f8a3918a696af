"""Classifiers, taggers and aligned models, trained on a base model that they then no longer need."""
