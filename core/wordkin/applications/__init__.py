"""What is built on word vectors. Each is learnt by the trainer, and needs only NumPy to answer."""
