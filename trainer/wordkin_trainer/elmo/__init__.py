"""ELMo, trained as a language model in both directions. Only `optimizing` and the modules that use it import JAX."""
