"""Nearest neighbours by cosine. FAISS is imported nowhere else."""
