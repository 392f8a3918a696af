"""ELMo (Peters et al. 2018): vectors that depend on the sentence."""
