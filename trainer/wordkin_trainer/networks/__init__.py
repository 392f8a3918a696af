"""What ELMo and the translator share: JAX, a clock, and word vectors to start from."""
