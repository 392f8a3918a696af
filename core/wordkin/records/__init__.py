"""Reading the files that users have: where they are, how they are packed, and the text in them."""
