"""Text, read once, as word ids on disk."""
