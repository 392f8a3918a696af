"""Reading a text once, and storing it on disk as word ids."""
