"""ELMo, trained as a language model in both directions."""
