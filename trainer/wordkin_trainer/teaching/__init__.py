"""Fitting a table to a pretrained sentence encoder, the teacher."""
